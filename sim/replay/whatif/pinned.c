/* --pinned: pageable transfers run at the link's rate, and an asynchronous call returns at once. */
#include "sim/replay/whatif/pinned.h"

#include "model/base/text.h"
#include "model/cost/link.h"

/* `freed` marks the calls that have been seen to, since one may make any number of copies. */
static void stop_blocking(OrrDag *dag, const OrrDagCommand *copy, const OrrCostModel *costs,
                          bool *freed)
{
    OrrDagCall *call = orr_dag_call(dag, copy->call);
    call->own_ns = MIN(call->own_ns, costs->submit_ns + call->unexplained_ns);
    if (call->kind != ORR_CALL_COPY_ASYNC)
        return;
    /* The call no longer waits for the device, so the copy can wait for the call. */
    if (!freed[copy->call])
        orr_dag_drop_edges(dag, copy->call, ORR_CAUSE_SYNC);
    freed[copy->call] = true;

    /* The transfer no longer waits for its data to be staged. */
    ORR_EACH_EDGE (edge, dag, copy->start_causes) {
        if (edge->cause != ORR_CAUSE_LAUNCH)
            continue;
        if (edge->from == orr_point(ORR_POINT_CALL_START, copy->call))
            edge->from = orr_point(ORR_POINT_CALL_END, copy->call);
        edge->lag_ns = MIN(edge->lag_ns, costs->latency_ns + edge->unexplained_ns);
    }
}

static OrrTime pinned_ns(const OrrCostModel *costs, const OrrCommand *item, OrrTime duration_ns)
{
    if (item->bytes < 0)
        return duration_ns;
    orr_op op = item->kind == ORR_COMMAND_DOWNLOAD ? ORR_OP_DOWNLOAD : ORR_OP_UPLOAD;
    OrrTime price_ns = orr_cost_transfer_ns(costs, op, false, (uint64_t)item->bytes);
    if (costs->source != ORR_COSTS_DESCRIBED)
        return MIN(duration_ns, price_ns);
    /* A program may give a transfer a duration of its own, which pinning then leaves alone. */
    bool priced = duration_ns == orr_cost_transfer_ns(costs, op, true, (uint64_t)item->bytes);
    return priced ? price_ns : duration_ns;
}

void orr_pin_copies(OrrDag *dag)
{
    g_autofree bool *freed = g_new0(bool, dag->calls->len);
    bool found = false;
    int64_t assumed_bytes_per_s = 0; /* where that rate decides a duration */
    bool measured = orr_cost_link_is_measured(dag->workload);
    for (OrrId id = 1; id < dag->commands->len; id++) {
        OrrDagCommand *copy = orr_dag_command(dag, id);
        if (copy->host_memory != ORR_HOST_MEMORY_PAGEABLE)
            continue;
        found = true;
        copy->host_memory = ORR_HOST_MEMORY_PINNED;
        const OrrCostModel *costs = orr_dag_costs(dag, orr_dag_device(dag, id));
        copy->duration_ns = pinned_ns(costs, &orr_commands(dag->workload)[id], copy->duration_ns);
        if (!measured && costs->source != ORR_COSTS_DESCRIBED &&
            copy->duration_ns > 2 * costs->transfer_ns)
            assumed_bytes_per_s = costs->upload_bytes_per_s;
        if (copy->call && copy->kind != ORR_COMMAND_COPY) /* one within the host still blocks */
            stop_blocking(dag, copy, costs, freed);
    }
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_NOTHING_PAGEABLE, !found,
                     "no copy is known to be pageable, so --pinned changes nothing");
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_ASSUMED_COST, assumed_bytes_per_s > 0,
                     "no large pinned copy was recorded, so --pinned assumes %s a second",
                     orr_size(assumed_bytes_per_s).text);
}
