/* What a command waits for on the device: its launch, its stream, the legacy stream, the rest of
 * its graph, and whatever ended just before it started late. */
#include "sim/replay/infer/order.h"

#include "sim/replay/infer/evidence.h"

/* How far back to look for a call that precedes work which precedes its own launch. */
#define MOST_EARLIER_CALLS 64

static OrrPoint start_of(OrrId command)
{
    return orr_point(ORR_POINT_COMMAND_START, command);
}

static bool after_launch(OrrInference *inference, OrrId id)
{
    const OrrDagCommand *command = orr_dag_command(inference->dag, id);
    OrrId call = command->call;
    /* A call that outlasts its command may be waiting for it. */
    bool outlasts = orr_infer_call_span(inference, call).end_ns >= command->recorded.end_ns;
    for (int i = 0; call && i < MOST_EARLIER_CALLS; i++) {
        if (((i > 0 || !outlasts) &&
             orr_infer_edge(inference, orr_point(ORR_POINT_CALL_END, call), start_of(id),
                            ORR_CAUSE_LAUNCH, orr_recorded_if(i == 0))) ||
            orr_infer_edge(inference, orr_point(ORR_POINT_CALL_START, call), start_of(id),
                           ORR_CAUSE_LAUNCH, orr_recorded_if(i == 0)))
            return true;
        /* The clocks drift apart, so the nearest earlier call stands in for the launch. */
        call = orr_dag_call(inference->dag, call)->previous;
    }
    return false;
}

void orr_infer_launches(OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    for (OrrId id = 1; id < dag->commands->len; id++) {
        const OrrDagCommand *command = orr_dag_command(dag, id);
        if (command->call != orr_dag_command(dag, command->previous)->call)
            after_launch(inference, id);
    }
}

typedef struct {
    OrrInference *inference;
    OrrId command;
} Follower;

/* A stream's order is certain. That it is a blocking or a legacy one is held against the times. */
static void follow(void *work, OrrCause cause, void *data)
{
    const Follower *follower = data;
    OrrInference *inference = follower->inference;
    const OrrDagCommand *command = orr_dag_command(inference->dag, follower->command);
    OrrId earlier = GPOINTER_TO_UINT(work);
    bool own = cause == ORR_CAUSE_STREAM_ORDER;
    if (own || (command->call && orr_infer_done_by(inference, earlier, command->recorded.start_ns)))
        orr_infer_after(inference, earlier, start_of(follower->command), cause,
                        orr_recorded_if(own));
}

void orr_infer_enqueue(OrrInference *inference, OrrId id)
{
    const OrrDagCommand *command = orr_dag_command(inference->dag, id);
    OrrId stream = orr_infer_stream_of(inference, id);
    OrrStreamState *state = &inference->streams[stream];
    orr_stream_order_visit(&state->order, follow, &(Follower){inference, id});
    orr_stream_order_append(&state->order, GUINT_TO_POINTER(id));

    /* Where a stream's commands overlap, an earlier one can outlast the one before. */
    if (state->longest != command->previous)
        orr_infer_after(inference, state->longest, start_of(id), ORR_CAUSE_STREAM_ORDER,
                        ORR_RECORDED);
    if (command->recorded.end_ns >= orr_infer_command_span(inference, state->longest).end_ns)
        state->longest = id;
    orr_infer_hold_stream(inference, stream, id);
}

/* A graph's branches all end before anything that follows it on the stream where it began. */
static void join_graph(OrrInference *inference, OrrId first)
{
    const OrrDag *dag = inference->dag;
    OrrId call = orr_dag_command(dag, first)->call;
    OrrId follower = first;
    while (follower && orr_dag_command(dag, follower)->call == call)
        follower = orr_dag_command(dag, follower)->next;

    for (OrrId id = first; follower && id; id = inference->next_launched[id]) {
        OrrId next = orr_dag_command(dag, id)->next;
        if (orr_dag_command(dag, next)->call != call &&
            orr_infer_stream_of(inference, id) != orr_infer_stream_of(inference, first))
            orr_infer_edge(inference, orr_point(ORR_POINT_COMMAND_END, id), start_of(follower),
                           ORR_CAUSE_STREAM_WAIT, ORR_DEDUCED);
    }
}

/* By call: how many stream waits that the recording does not explain have been called so far. */
static OrrId *count_open_waits(const OrrInference *inference)
{
    OrrId count = orr_workload_count(inference->workload, ORR_TABLE_CALL);
    OrrId *waits = g_new0(OrrId, count + 1);
    for (OrrId id = 1; id <= count; id++) {
        const OrrCall *call = &orr_calls(inference->workload)[id];
        waits[id] = waits[id - 1] + (call->kind == ORR_CALL_STREAM_WAIT && !call->event);
    }
    return waits;
}

/* A command that starts well after all its known causes, and promptly after work on another stream
 * ends, waited for that work: provided that it could have, because a wait was called since its
 * stream's previous launch, or it is a graph's node, or its launch was not recorded. */
void orr_infer_late_starts(OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    g_autofree OrrId *waits = count_open_waits(inference);
    for (OrrId id = 1; id < dag->commands->len; id++) {
        const OrrDagCommand *command = orr_dag_command(dag, id);
        OrrId issue = inference->issues[id];
        if (command->segment && inference->launched[command->call] == id)
            join_graph(inference, id);
        bool could_wait =
            command->call
                ? command->segment || waits[issue] > waits[inference->issues[command->previous]]
                : command->previous != 0;
        if (!could_wait)
            continue;

        OrrTime start_ns = command->recorded.start_ns;
        OrrId stream = orr_infer_stream_of(inference, id);
        OrrSuspect suspect = {
            .process = orr_stream_process(inference->workload, stream),
            .window = {MAX(orr_infer_ready_ns(inference, id) + ORR_CLOCK_TOLERANCE_NS,
                           start_ns - ORR_PROMPT_NS),
                       start_ns},
            .issued_by = command->call ? issue : UINT32_MAX,
            .not_stream = stream};
        if (suspect.window.start_ns <= start_ns)
            orr_infer_after(inference, orr_infer_last_to_end(inference, suspect), start_of(id),
                            ORR_CAUSE_STREAM_WAIT,
                            command->segment || command->call ? ORR_DEDUCED : ORR_COINCIDENT);
    }
}
