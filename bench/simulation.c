/* Simulation alone, with nothing recorded, against the same model in SimPy (model.py) and against
 * the event queue's heap with nothing to do. */
#include "bench/bench.h"
#include "sim/replay/replay.h"

enum {
    COMMANDS = 200000,
    STREAMS = 4,
    STREAM_WAIT_EVERY = 8,
    HOST_WAIT_EVERY = 64,
    SUBMIT_NS = 1000,
    LATENCY_NS = 500,
    GAP_NS = 100,
    WAKE_NS = 200,
    EVENTS_PER_COMMAND = 4, /* its launch's start and end, and its own */
};

static void add_edge(OrrDag *dag, OrrPoint from, OrrPoint to, OrrCause cause, OrrTime lag_ns)
{
    orr_dag_add_edge(dag,
                     (OrrEdge){.lag_ns = lag_ns, .from = from, .to = to, .cause = (uint8_t)cause});
}

static OrrId add_call(OrrDag *dag, OrrCallKind kind)
{
    return orr_dag_add_call(dag, 1, dag->calls->len - 1, kind, NULL, (OrrSpan){0});
}

static OrrDag *build_model(OrrWorkload *workload)
{
    g_array_set_size(workload->tables[ORR_TABLE_THREAD], 1 + 1);
    g_array_set_size(workload->tables[ORR_TABLE_STREAM], 1 + STREAMS);
    g_array_set_size(workload->tables[ORR_TABLE_COMMAND], 1 + COMMANDS);
    OrrDag *dag = orr_dag_new(workload);
    for (OrrId i = 0; i < COMMANDS; i++) {
        OrrId id = i + 1;
        OrrPoint start = orr_point(ORR_POINT_COMMAND_START, id);
        OrrId launch = add_call(dag, ORR_CALL_LAUNCH);
        orr_dag_call(dag, launch)->own_ns = SUBMIT_NS;
        orr_dag_command(dag, id)->duration_ns = 3000 + i % 7 * 1000;
        add_edge(dag, orr_point(ORR_POINT_CALL_END, launch), start, ORR_CAUSE_LAUNCH, LATENCY_NS);
        if (i < STREAMS) {
            g_array_index(dag->first_commands, OrrId, id) = id;
        } else {
            orr_dag_command(dag, id - STREAMS)->next = id;
            add_edge(dag, orr_point(ORR_POINT_COMMAND_END, id - STREAMS), start,
                     ORR_CAUSE_STREAM_ORDER, GAP_NS);
        }
        if (i > 0 && i % STREAM_WAIT_EVERY == 0)
            add_edge(dag, orr_point(ORR_POINT_COMMAND_END, id - 1), start, ORR_CAUSE_STREAM_WAIT,
                     0);
        if (i % HOST_WAIT_EVERY == HOST_WAIT_EVERY - 1)
            add_edge(dag, orr_point(ORR_POINT_COMMAND_END, id),
                     orr_point(ORR_POINT_CALL_END, add_call(dag, ORR_CALL_EVENT_SYNC)),
                     ORR_CAUSE_SYNC, WAKE_NS);
    }
    return dag;
}

static void simulate(void *dag)
{
    orr_timeline_free(orr_simulate(dag));
}

static void tick(void *data)
{
    OrrQueue *queue = data;
    if (queue->scheduled < (uint64_t)COMMANDS * EVENTS_PER_COMMAND)
        orr_queue_schedule(queue, queue->now_ns + 3000 + (OrrTime)(queue->scheduled % 7) * 1000,
                           tick, queue);
}

static void spin_heap(void *data G_GNUC_UNUSED)
{
    OrrQueue queue = {0};
    for (int i = 0; i < 1 + STREAMS; i++)
        tick(&queue);
    while (orr_queue_step(&queue))
        continue;
    orr_queue_clear(&queue);
}

/* The comparison is void unless both simulators give the same answer. */
static bool agree(const OrrDag *dag, const char *const *simpy)
{
    g_autoptr(OrrTimeline) timeline = orr_simulate(dag);
    g_autofree char *printed = NULL;
    g_auto(GStrv) argv = g_strdupv((char **)simpy);
    OrrTime end_ns =
        MAX(timeline->device_span.end_ns, orr_timeline_call(timeline, dag->calls->len - 1).end_ns);
    return g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &printed, NULL, NULL,
                        NULL) &&
           g_ascii_strtoll(printed, NULL, 10) == end_ns;
}

BENCH(simulation)
{
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    g_autoptr(OrrDag) dag = build_model(workload);
    BenchWork ours = BENCH_FUNCTION(simulate, dag);
    BenchWork heap = BENCH_FUNCTION(spin_heap, NULL);
    bench_race(&ours, &heap, 7);
    bench_row("simulate, unrecorded", ours.seconds / heap.seconds, "x a bare heap loop",
              BENCH_NO_TARGET, 0);

    const char *model = bench_source_path("bench/model.py");
    g_autofree char *commands = g_strdup_printf("%d", COMMANDS);
    BenchWork simpy = BENCH_COMMAND("/usr/bin/python3", model, commands);
    BenchWork start_up = BENCH_COMMAND("/usr/bin/python3", model, "0");
    if (!bench_can_run(start_up))
        bench_skip("simulate, unrecorded", "needs python3-simpy3");
    else if (!agree(dag, simpy.argv))
        bench_skip("simulate, unrecorded", "the SimPy model ends at another time");
    else if (bench_race(&simpy, &start_up, 3))
        bench_row("simulate, unrecorded", (simpy.seconds - start_up.seconds) / ours.seconds,
                  "x SimPy's rate", BENCH_AT_LEAST, 30);
}
