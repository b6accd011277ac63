/* A recording's engines are numbered by device and direction, as in sim/core/engine.h. */
#include "sim/replay/infer/engines.h"

#include "sim/replay/infer/evidence.h"

/* 0 if the command needs none. */
static guint engine_of(const OrrDag *dag, OrrId id)
{
    const OrrDagCommand *command = orr_dag_command(dag, id);
    if ((command->kind != ORR_COMMAND_UPLOAD && command->kind != ORR_COMMAND_DOWNLOAD) ||
        !command->duration_ns)
        return 0;
    return 2 * orr_dag_device(dag, id) + (command->kind == ORR_COMMAND_DOWNLOAD);
}

void orr_infer_engines(OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    g_autofree OrrId *latest = g_new0(OrrId, 2 * (size_t)dag->costs->len);
    for (OrrId device = 1; device < dag->costs->len; device++)
        orr_dag_costs(dag, device)->copy_engines = 2;
    for (OrrId id = 1; id < dag->commands->len; id++) {
        guint engine = engine_of(dag, id);
        if (!engine)
            continue;
        OrrTime free_ns = orr_infer_command_span(inference, latest[engine]).end_ns;
        OrrTime start_ns = orr_infer_command_span(inference, id).start_ns;
        if (start_ns < free_ns)
            orr_dag_costs(dag, engine / 2)->copy_engines = 0;
        else if (start_ns - free_ns <= ORR_PROMPT_NS && orr_dag_command(dag, id)->start_causes &&
                 orr_infer_ready_ns(inference, id) < free_ns)
            orr_infer_after(inference, latest[engine], orr_point(ORR_POINT_COMMAND_START, id),
                            ORR_CAUSE_DEVICE_FULL, ORR_DEDUCED);
        latest[engine] = id;
    }
}

/* A command's edge from the end of `before`, and when all its others let it start. */
static OrrEdge *find_turn(const OrrInference *inference, OrrId id, OrrId before,
                          OrrTime *out_ready_ns)
{
    OrrEdge *turn = NULL;
    *out_ready_ns = ORR_NULL;
    ORR_EACH_EDGE (edge, inference->dag, orr_dag_command(inference->dag, id)->start_causes) {
        if (edge->cause == ORR_CAUSE_DEVICE_FULL && !edge->unexplained_ns &&
            edge->lag_ns <= ORR_PROMPT_NS && edge->from == orr_point(ORR_POINT_COMMAND_END, before))
            turn = edge;
        else
            *out_ready_ns =
                MAX(*out_ready_ns, orr_infer_time(inference, edge->from) + edge->lag_ns);
    }
    return turn;
}

void orr_infer_free_engines(OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    size_t engines = 2 * (size_t)dag->costs->len;
    g_autofree OrrTime *last_ready_ns = g_new0(OrrTime, engines);
    g_autofree bool *out_of_turn = g_new0(bool, engines);
    for (int freeing = 0; freeing < 2; freeing++) {
        g_autofree OrrId *latest = g_new0(OrrId, engines);
        for (OrrId id = 1; id < dag->commands->len; id++) {
            guint engine = engine_of(dag, id);
            if (!engine || orr_dag_costs(dag, engine / 2)->copy_engines != 2)
                continue;
            OrrTime ready_ns = 0;
            OrrEdge *turn = find_turn(inference, id, latest[engine], &ready_ns);
            if (!freeing) {
                out_of_turn[engine] |= ready_ns < last_ready_ns[engine];
                last_ready_ns[engine] = ready_ns;
            } else if (turn && !out_of_turn[engine]) {
                orr_dag_command(dag, latest[engine])->engine_rest_ns = (uint16_t)turn->lag_ns;
                turn->cause = ORR_CAUSE_NONE;
            }
            latest[engine] = id;
        }
    }
}
