/* --pinned: pageable transfers run at the link's rate, and an asynchronous call returns at once. */
#include "sim/replay/whatif/changes.h"

#include "model/base/sort.h"
#include "model/device/description.h"

/* A smaller transfer shows the link's latency more than its rate. */
#define LEAST_TELLING_BYTES (1 << 20)

/* PCIe 3.0 x16 in practice: the slowest link in common use, so the gain is not overstated. */
#define ASSUMED_BYTES_PER_US 12000

#define TRANSFER_LATENCY_NS 1500

/* The built-in description that a device's name, such as "NVIDIA GeForce RTX 4090", has among its
 * words; or NULL. */
static const char *find_description(const char *device)
{
    g_autofree char *lower = g_ascii_strdown(device, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " -_", -1);
    const char *found = NULL;
    for (char **word = words; !found && *word; word++) {
        g_autofree char *pair = g_strconcat(word[0], word[1], NULL);
        found = orr_description_builtin(*word);
        found = found ? found : orr_description_builtin(pair);
    }
    return found;
}

static int64_t described_bytes_per_us(const OrrWorkload *workload)
{
    OrrId device = orr_workload_count(workload, ORR_TABLE_DEVICE) ? 1 : 0;
    const char *text =
        find_description(orr_workload_text(workload, orr_devices(workload)[device].name));
    OrrDescription description;
    orr_description_init(&description);
    OrrProblem problem = {0};
    if (text)
        orr_description_read(&description, text, &problem);
    int64_t rate = description.costs.upload_bytes_per_s / 1000000;
    orr_description_clear(&description);
    return rate ? rate : ASSUMED_BYTES_PER_US;
}

/* The median of the recording's own large pinned transfers; else the device's usual rate, but no
 * less than the fastest pageable transfer's. */
static int64_t link_bytes_per_us(const OrrDag *dag)
{
    g_autoptr(GArray) pinned = g_array_new(FALSE, FALSE, sizeof(int64_t));
    int64_t fastest = described_bytes_per_us(dag->workload);
    for (OrrId id = 1; id < dag->commands->len; id++) {
        const OrrCommand *item = &orr_commands(dag->workload)[id];
        OrrTime duration_us = orr_span_ns(orr_dag_command(dag, id)->recorded) / 1000;
        if ((item->kind != ORR_COMMAND_UPLOAD && item->kind != ORR_COMMAND_DOWNLOAD) ||
            item->bytes < LEAST_TELLING_BYTES || duration_us == 0)
            continue;
        int64_t rate = MAX(1, item->bytes / duration_us);
        if (item->host_memory == ORR_HOST_MEMORY_PINNED)
            g_array_append_val(pinned, rate);
        fastest = MAX(fastest, rate);
    }
    return pinned->len ? orr_median(pinned) : fastest;
}

/* `freed` marks the calls that have been seen to, since one may make any number of copies. */
static void stop_blocking(OrrDag *dag, const OrrDagCommand *copy, bool *freed)
{
    OrrDagCall *call = orr_dag_call(dag, copy->call);
    call->own_ns = MIN(call->own_ns, dag->usual.launch_call_ns);
    if (call->kind != ORR_CALL_COPY_ASYNC)
        return;
    /* The call now waits for nothing, so the copy can wait for the call. */
    ORR_EACH_EDGE (edge, dag, freed[copy->call] ? 0 : call->end_causes)
        edge->cause = ORR_CAUSE_NONE;
    freed[copy->call] = true;

    /* The transfer no longer waits for its data to be staged. */
    ORR_EACH_EDGE (edge, dag, copy->start_causes) {
        if (edge->cause != ORR_CAUSE_LAUNCH)
            continue;
        if (edge->from == orr_point(ORR_POINT_CALL_START, copy->call))
            edge->from = orr_point(ORR_POINT_CALL_END, copy->call);
        edge->lag_ns = MIN(edge->lag_ns, dag->usual.launch_lag_ns);
        edge->unexplained_ns = 0;
    }
}

void orr_pin_copies(OrrDag *dag)
{
    double ns_per_byte = 1000 / (double)link_bytes_per_us(dag);
    g_autofree bool *freed = g_new0(bool, dag->calls->len);
    bool found = false;
    for (OrrId id = 1; id < dag->commands->len; id++) {
        OrrDagCommand *copy = orr_dag_command(dag, id);
        int64_t bytes = orr_commands(dag->workload)[id].bytes;
        if (copy->host_memory != ORR_HOST_MEMORY_PAGEABLE)
            continue;
        found = true;
        copy->host_memory = ORR_HOST_MEMORY_PINNED;
        if (bytes >= 0)
            copy->duration_ns =
                MIN(copy->duration_ns, TRANSFER_LATENCY_NS + orr_time_scale(bytes, ns_per_byte));
        if (copy->call)
            stop_blocking(dag, copy, freed);
    }
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_NOTHING_PAGEABLE, !found,
                     "no copy is known to be pageable, so --pinned changes nothing");
}
