/* The replayed actors. A host thread is a state machine that runs, calls and waits; a stream hands
 * the core its next command when the one before starts; a meeting waits for every rank. */
#include "sim/replay/timeline.h"

typedef struct {
    OrrRuntime runtime;
    const OrrDag *dag;
    OrrTimeline *timeline;
    size_t unfinished; /* threads and commands */
} Simulation;

/* A host thread or a meeting. */
typedef struct {
    OrrWait wait;
    Simulation *simulation;
    OrrId id; /* the thread's current call, or the meeting */
} Actor;

static void add_causes(Simulation *simulation, OrrWait *wait, uint32_t first)
{
    for (uint32_t index = first; index;) {
        const OrrEdge *edge = orr_dag_edge(simulation->dag, index);
        if (edge->cause != ORR_CAUSE_NONE)
            orr_wait_for(&simulation->runtime, wait,
                         orr_timeline_moment(simulation->timeline, edge->from), edge->lag_ns,
                         index);
        index = edge->next;
    }
}

static void reach(Actor *actor, OrrPointKind kind, uint32_t cause)
{
    Simulation *simulation = actor->simulation;
    orr_moment_reach(&simulation->runtime, &simulation->timeline->moments[kind][actor->id], cause);
}

static void enter_call(void *data);

static void run_until_call(Actor *thread, OrrId id)
{
    Simulation *simulation = thread->simulation;
    OrrQueue *queue = &simulation->runtime.queue;
    thread->id = id;
    if (id)
        orr_queue_schedule(
            queue, orr_time_after(queue->now_ns, orr_dag_call(simulation->dag, id)->lead_ns),
            enter_call, thread);
    else
        simulation->unfinished--;
}

static void leave_call(void *data)
{
    Actor *thread = data;
    reach(thread, ORR_POINT_CALL_END, thread->wait.cause);
    run_until_call(thread, orr_dag_call(thread->simulation->dag, thread->id)->next);
}

static void enter_call(void *data)
{
    Actor *thread = data;
    Simulation *simulation = thread->simulation;
    const OrrDagCall *call = orr_dag_call(simulation->dag, thread->id);
    reach(thread, ORR_POINT_CALL_START, 0);
    orr_wait_begin(&thread->wait,
                   orr_time_after(orr_runtime_now(&simulation->runtime), call->own_ns));
    add_causes(simulation, &thread->wait, call->end_causes);
    orr_wait_then(&simulation->runtime, &thread->wait, leave_call, thread);
}

static void meet(void *data)
{
    Actor *meeting = data;
    reach(meeting, ORR_POINT_MEETING, meeting->wait.cause);
}

static void submit_command(Simulation *simulation, OrrId id);

static void command_started(OrrTask *task)
{
    Simulation *simulation = task->data;
    const OrrDagCommand *command = orr_dag_command(simulation->dag, task->id);
    OrrSpan *span = &simulation->timeline->device_span;
    if (span->start_ns == ORR_NULL)
        span->start_ns = task->start->at_ns;
    add_causes(simulation, &task->wait, command->end_causes);
    submit_command(simulation, command->next);
}

static void command_ending(OrrTask *task)
{
    Simulation *simulation = task->data;
    simulation->timeline->device_span.end_ns = orr_runtime_now(&simulation->runtime);
    simulation->timeline->last_command = task->id;
    simulation->unfinished--;
}

static void submit_command(Simulation *simulation, OrrId id)
{
    static const OrrTaskHooks hooks = {command_started, command_ending};
    if (!id)
        return;
    const OrrDagCommand *command = orr_dag_command(simulation->dag, id);
    OrrTask *task = orr_task_new(&simulation->runtime);
    task->start = &simulation->timeline->moments[ORR_POINT_COMMAND_START][id];
    task->end = &simulation->timeline->moments[ORR_POINT_COMMAND_END][id];
    task->duration_ns = command->duration_ns;
    task->hooks = &hooks;
    task->data = simulation;
    task->id = id;
    orr_wait_begin(&task->wait, -1); /* so that an edge is always the cause */
    add_causes(simulation, &task->wait, command->start_causes);
    orr_task_submit(task);
}

static OrrTimeline *timeline_new(const OrrDag *dag)
{
    const guint counts[ORR_POINT_KINDS] = {
        [ORR_POINT_ORIGIN] = 1,
        [ORR_POINT_MEETING] = dag->meetings->len,
        [ORR_POINT_CALL_START] = dag->calls->len,
        [ORR_POINT_CALL_END] = dag->calls->len,
        [ORR_POINT_COMMAND_START] = dag->commands->len,
        [ORR_POINT_COMMAND_END] = dag->commands->len,
    };
    OrrTimeline *timeline = g_new0(OrrTimeline, 1);
    timeline->device_span = ORR_NO_SPAN;
    for (OrrPointKind kind = 0; kind < ORR_POINT_KINDS; kind++) {
        timeline->moments[kind] = g_new(OrrMoment, counts[kind]);
        for (OrrId id = 0; id < counts[kind]; id++)
            timeline->moments[kind][id] = ORR_MOMENT_INIT;
    }
    timeline->moments[ORR_POINT_ORIGIN]->at_ns = 0;
    return timeline;
}

void orr_timeline_free(OrrTimeline *timeline)
{
    if (!timeline)
        return;
    for (OrrPointKind kind = 0; kind < ORR_POINT_KINDS; kind++)
        g_free(timeline->moments[kind]);
    g_free(timeline);
}

OrrTimeline *orr_simulate(const OrrDag *dag)
{
    g_autoptr(OrrTimeline) timeline = timeline_new(dag);
    Simulation simulation = {.dag = dag,
                             .timeline = timeline,
                             .unfinished = dag->threads->len - 1 + dag->commands->len - 1};
    orr_runtime_init(&simulation.runtime);

    g_autofree Actor *threads = g_new(Actor, dag->threads->len);
    for (OrrId id = 1; id < dag->threads->len; id++) {
        threads[id].simulation = &simulation;
        run_until_call(&threads[id], orr_dag_thread(dag, id)->first_call);
    }
    g_autofree Actor *meetings = g_new(Actor, dag->meetings->len);
    for (OrrId id = 1; id < dag->meetings->len; id++) {
        meetings[id] = (Actor){.simulation = &simulation, .id = id};
        orr_wait_begin(&meetings[id].wait, -1);
        add_causes(&simulation, &meetings[id].wait, g_array_index(dag->meetings, uint32_t, id));
        orr_wait_then(&simulation.runtime, &meetings[id].wait, meet, &meetings[id]);
    }
    for (OrrId id = 1; id < dag->first_commands->len; id++)
        submit_command(&simulation, g_array_index(dag->first_commands, OrrId, id));

    while (orr_queue_step(&simulation.runtime.queue))
        continue;
    orr_runtime_clear(&simulation.runtime);
    return simulation.unfinished == 0 ? g_steal_pointer(&timeline) : NULL;
}
