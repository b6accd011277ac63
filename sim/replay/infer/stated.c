/* A simulator's run needs no rules: it states its costs and its dependencies. It may come from a
 * file, so both are still checked. */
#include "sim/replay/infer/stated.h"

#include "sim/replay/infer/evidence.h"

void orr_infer_stated_costs(OrrInference *inference)
{
    for (OrrId id = 1; id < inference->dag->costs->len; id++) {
        OrrCostModel costs = orr_devices(inference->workload)[id].costs;
#define KEEP_IN_RANGE(name) costs.name = CLAMP(costs.name, 0, ORR_MAX_COST);
        ORR_EACH_COST(KEEP_IN_RANGE)
        if (costs.source == ORR_COSTS_DESCRIBED)
            *orr_dag_costs(inference->dag, id) = costs;
    }
}

static bool is_simulated_point(const OrrDag *dag, OrrPoint point)
{
    OrrId id = orr_point_id(point);
    switch (orr_point_kind(point)) {
    case ORR_POINT_CALL_START:
    case ORR_POINT_CALL_END:
        return id && id < dag->calls->len && !orr_dag_call(dag, id)->passive;
    case ORR_POINT_COMMAND_START:
    case ORR_POINT_COMMAND_END:
        return id && id < dag->commands->len;
    default:
        return false;
    }
}

void orr_infer_stated_meetings(OrrInference *inference)
{
    OrrDag *dag = inference->dag;
    for (OrrId id = 1; id <= orr_workload_count(inference->workload, ORR_TABLE_STATED_DEPENDENCY);
         id++) {
        const OrrDependency *stated = &orr_stated_dependencies(inference->workload)[id];
        OrrId meeting = orr_point_id(stated->to);
        if (orr_point_kind(stated->to) != ORR_POINT_MEETING ||
            orr_point_kind(stated->from) != ORR_POINT_COMMAND_START ||
            !is_simulated_point(dag, stated->from))
            continue;
        orr_dag_command(dag, orr_point_id(stated->from))->meeting = meeting;
        g_array_set_size(dag->meetings, MAX(dag->meetings->len, meeting + 1));
    }
}

void orr_infer_stated_dependencies(OrrInference *inference)
{
    OrrDag *dag = inference->dag;
    int64_t refused = 0;
    for (OrrId id = 1; id <= orr_workload_count(inference->workload, ORR_TABLE_STATED_DEPENDENCY);
         id++) {
        const OrrDependency *stated = &orr_stated_dependencies(inference->workload)[id];
        OrrPointKind target = orr_point_kind(stated->to);
        guint index = dag->edges->len;
        if (stated->cause == ORR_CAUSE_COLLECTIVE)
            continue;
        if ((target != ORR_POINT_CALL_END && target != ORR_POINT_COMMAND_START) ||
            stated->cause == ORR_CAUSE_NONE || !is_simulated_point(dag, stated->from) ||
            !is_simulated_point(dag, stated->to) ||
            !orr_infer_edge(inference, stated->from, stated->to, stated->cause, ORR_RECORDED))
            refused++;
        else if (index < dag->edges->len)
            orr_dag_edge(dag, index)->lag_ns = CLAMP(stated->lag_ns, 0, ORR_MAX_TIME);
    }
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_BROKEN_DEPENDENCY, refused,
                     "a stated dependency does not hold in the run, and is left out");
}

void orr_infer_drop_stated_turns(OrrDag *dag)
{
    for (uint32_t i = 1; i < dag->edges->len; i++) {
        OrrEdge *edge = orr_dag_edge(dag, i);
        if (edge->cause == ORR_CAUSE_DEVICE_FULL && edge->next)
            edge->cause = ORR_CAUSE_NONE;
    }
}
