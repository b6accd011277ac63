/* Launches that have lost their work, or have another's. */
#include "model/workload/launches.h"

#include <string.h>

static OrrId process_of(const OrrWorkload *workload, const OrrCall *call)
{
    return orr_threads(workload)[call->thread].process;
}

static bool is_launch(const OrrCall *call)
{
    return call->kind == ORR_CALL_LAUNCH || call->kind == ORR_CALL_GRAPH_LAUNCH;
}

/* +1 for a call that begins to capture a stream into a graph, -1 for one that ends that. */
static int capture_change(const OrrWorkload *workload, const OrrCall *call, int8_t *by_name)
{
    enum {
        BIAS = 2 /* so that 0 is a name not yet seen */
    };
    if (!by_name[call->name]) {
        const char *name = orr_workload_text(workload, call->name);
        by_name[call->name] = (int8_t)(BIAS + (strstr(name, "StreamBeginCapture") != NULL) -
                                       (strstr(name, "StreamEndCapture") != NULL));
    }
    return by_name[call->name] - BIAS;
}

/* A capture whose beginning was not recorded was under way from the start. */
static void excuse_captured(const OrrWorkload *workload, bool *bare)
{
    OrrId count = orr_workload_count(workload, ORR_TABLE_CALL);
    g_autofree int8_t *by_name = g_new0(int8_t, orr_names_count(workload->names) + 1);
    g_autofree int64_t *depths = g_new0(int64_t, workload->tables[ORR_TABLE_PROCESS]->len);
    for (OrrId id = count; id > 0; id--) {
        const OrrCall *call = &orr_calls(workload)[id];
        int64_t *depth = &depths[process_of(workload, call)];
        *depth -= capture_change(workload, call, by_name);
        *depth = MAX(*depth, 0);
        bare[id] &= *depth == 0;
    }
}

/* By call: whether it is a launch that should have work and has none. A captured launch runs
 * nothing, and a runtime call and the driver's call inside it are one launch. */
static bool *find_bare(const OrrWorkload *workload)
{
    const OrrCall *calls = orr_calls(workload);
    OrrId count = orr_workload_count(workload, ORR_TABLE_CALL);
    g_autofree bool *has_work = g_new0(bool, count + 1);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++)
        has_work[orr_commands(workload)[id].call] = true;

    bool *bare = g_new0(bool, count + 1);
    g_autofree OrrId *outers = g_new0(OrrId, workload->tables[ORR_TABLE_THREAD]->len);
    bool any = false;
    for (OrrId id = 1; id <= count; id++) {
        OrrId *outer = &outers[calls[id].thread];
        OrrTime until_ns = calls[*outer].recorded.end_ns;
        if (calls[id].recorded.start_ns < until_ns && calls[id].recorded.end_ns <= until_ns) {
            bare[*outer] &= !has_work[id];
        } else {
            *outer = id;
            bare[id] = is_launch(&calls[id]) && calls[id].correlation && !has_work[id];
            any |= bare[id];
        }
    }
    if (any)
        excuse_captured(workload, bare);
    return bare;
}

/* By call: the next bare kernel launch of its thread. */
static OrrId *link_bare(const OrrWorkload *workload, const bool *bare)
{
    OrrId count = orr_workload_count(workload, ORR_TABLE_CALL);
    OrrId *next = g_new0(OrrId, count + 1);
    g_autofree OrrId *soonest = g_new0(OrrId, workload->tables[ORR_TABLE_THREAD]->len);
    for (OrrId id = count; id > 0; id--) {
        const OrrCall *call = &orr_calls(workload)[id];
        next[id] = soonest[call->thread];
        if (bare[id] && call->kind == ORR_CALL_LAUNCH)
            soonest[call->thread] = id;
    }
    return next;
}

/* A plain launch runs one kernel. Each further one that carries its correlation goes to the
 * thread's next bare launch, if that came in time. */
static void share_out(OrrRecording *recording, bool *bare)
{
    const OrrWorkload *workload = recording->workload;
    const OrrCall *calls = orr_calls(workload);
    g_autofree bool *served = g_new0(bool, workload->tables[ORR_TABLE_CALL]->len);
    g_autofree OrrId *last_given = g_new0(OrrId, workload->tables[ORR_TABLE_THREAD]->len);
    g_autofree OrrId *next_bare = NULL;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++) {
        OrrCommand *command = &orr_commands(workload)[id];
        const OrrCall *call = &calls[command->call];
        if (call->kind != ORR_CALL_LAUNCH || command->kind > ORR_COMMAND_COLLECTIVE)
            continue;
        bool further = served[command->call];
        served[command->call] = true;
        const char *name = further ? orr_workload_text(workload, call->name) : "";
        if (!further || orr_call_kind_of(name) != ORR_CALL_LAUNCH || strstr(name, "Multi"))
            continue;
        orr_recording_diagnose(recording, process_of(workload, call),
                               ORR_DIAGNOSTIC_SHARED_CORRELATION, 1,
                               "several kernels carry the correlation of one plain launch; each "
                               "further one goes to the next launch without work, if there is one");
        if (!next_bare)
            next_bare = link_bare(workload, bare);
        OrrId heir = next_bare[MAX(command->call, last_given[call->thread])];
        if (heir && calls[heir].recorded.start_ns <= command->recorded.start_ns) {
            command->call = last_given[call->thread] = heir;
            bare[heir] = false;
        }
    }
}

/* By process: the call before which every launch should have its work. Launches near the end lose
 * theirs as a matter of course, if it had not run when the recording stopped. It had run if the
 * busiest stream has later work, or if the host went on to wait for the device. */
static OrrId *find_horizons(const OrrWorkload *workload)
{
    g_autofree struct {
        OrrId commands, last_call;
    } *streams = g_malloc0_n(workload->tables[ORR_TABLE_STREAM]->len, sizeof *streams);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++) {
        const OrrCommand *command = &orr_commands(workload)[id];
        streams[command->stream].commands += command->call != 0;
        streams[command->stream].last_call = MAX(streams[command->stream].last_call, command->call);
    }
    OrrId *horizons = g_new0(OrrId, workload->tables[ORR_TABLE_PROCESS]->len);
    g_autofree OrrId *most = g_new0(OrrId, workload->tables[ORR_TABLE_PROCESS]->len);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_STREAM); id++) {
        OrrId process = orr_stream_process(workload, id);
        if (streams[id].commands > most[process]) {
            most[process] = streams[id].commands;
            horizons[process] = streams[id].last_call;
        }
    }
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_CALL); id++) {
        const OrrCall *call = &orr_calls(workload)[id];
        if (call->kind == ORR_CALL_DEVICE_SYNC && id > horizons[process_of(workload, call)])
            horizons[process_of(workload, call)] = id;
    }
    return horizons;
}

static void count_lost(OrrRecording *recording, const bool *bare)
{
    const OrrWorkload *workload = recording->workload;
    g_autofree OrrId *horizons = find_horizons(workload);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_CALL); id++) {
        const OrrCall *call = &orr_calls(workload)[id];
        if (!bare[id] || id > horizons[process_of(workload, call)])
            continue;
        if (call->kind == ORR_CALL_GRAPH_LAUNCH)
            orr_recording_diagnose(recording, process_of(workload, call), ORR_DIAGNOSTIC_LOST_GRAPH,
                                   1,
                                   "a graph was launched, but its work was not recorded; the "
                                   "device seems idle while it ran");
        else
            orr_recording_diagnose(recording, process_of(workload, call),
                                   ORR_DIAGNOSTIC_LOST_KERNEL, 1,
                                   "a kernel was launched, but not recorded; the device seems idle "
                                   "while it ran, and every figure may be off. Record fewer steps");
    }
}

void orr_recording_check_launches(OrrRecording *recording)
{
    g_autofree bool *bare = find_bare(recording->workload);
    share_out(recording, bare);
    count_lost(recording, bare);
}
