/* Waits that no call announces: a kernel that fills the device leaves no room for another until its
 * last blocks run, and even transfers that overlap hold each other up. Only the waits that the
 * recording shows are found; a change does not make new ones. */
#include "sim/replay/infer/crowding.h"

#include "sim/replay/infer/evidence.h"

#include <string.h>

/* How many of a device's latest long commands are suspected. It only bounds the time. */
#define MOST_HOGS 4

/* A kernel's last blocks are taken to run for at most this share of its time. That is an
 * assumption: recordings do not show blocks. */
#define TAIL_SHARE 10

static bool compete(const OrrCommand *a, const OrrCommand *b)
{
    bool a_computes = a->kind != ORR_COMMAND_UPLOAD && a->kind != ORR_COMMAND_DOWNLOAD;
    bool b_computes = b->kind != ORR_COMMAND_UPLOAD && b->kind != ORR_COMMAND_DOWNLOAD;
    return a->stream != b->stream && (a_computes ? b_computes : a->kind == b->kind);
}

/* Whether `hog` ran for most of the wait, and was ending when the wait did. */
static bool held_up(OrrSpan hog, OrrSpan wait)
{
    return hog.start_ns <= wait.start_ns + orr_span_ns(wait) / 2 &&
           hog.end_ns >= wait.end_ns - ORR_PROMPT_NS &&
           hog.end_ns - wait.end_ns <= orr_span_ns(hog) / TAIL_SHARE;
}

void orr_infer_crowding(OrrInference *inference)
{
    const OrrWorkload *workload = inference->workload;
    const OrrCommand *commands = orr_commands(workload);
    /* By device: its latest long commands, newest first. */
    g_autofree OrrId *all_hogs =
        g_new0(OrrId, MOST_HOGS * (size_t)workload->tables[ORR_TABLE_DEVICE]->len);
    for (OrrId id = 1; id < inference->dag->commands->len; id++) {
        OrrId *hogs =
            all_hogs + MOST_HOGS * (size_t)orr_streams(workload)[commands[id].stream].device;
        OrrSpan span = orr_infer_command_span(inference, id);
        OrrSpan wait = {orr_infer_ready_ns(inference, id), span.start_ns};
        bool late = orr_dag_command(inference->dag, id)->start_causes &&
                    orr_span_ns(wait) > 2 * (OrrTime)ORR_PROMPT_NS;
        for (size_t i = 0; late && i < MOST_HOGS && hogs[i]; i++)
            if (compete(&commands[hogs[i]], &commands[id]) &&
                held_up(orr_infer_command_span(inference, hogs[i]), wait))
                late = !orr_infer_after(inference, hogs[i], orr_point(ORR_POINT_COMMAND_START, id),
                                        ORR_CAUSE_DEVICE_FULL, ORR_COINCIDENT);
        if (orr_span_ns(span) > ORR_PROMPT_NS) {
            memmove(hogs + 1, hogs, (MOST_HOGS - 1) * sizeof *hogs);
            hogs[0] = id;
        }
    }
}
