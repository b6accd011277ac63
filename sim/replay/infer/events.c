/* Events, and the three ways to wait for one: a stream wait, a synchronize and a polling loop.
 *
 * An ordinary trace names neither the event nor the stream of these calls. The guesses follow how
 * programs are written (an event is recorded on the stream last launched on, a wait is for the
 * stream launched on next, and each event is waited for once), and each is checked against the
 * recorded times. Sync records, where a trace has them, leave nothing to guess. */
#include "sim/replay/infer/events.h"

#include "sim/replay/infer/evidence.h"

/* These three only bound the time that a guess takes. */
#define MOST_OPEN_EVENTS 64    /* per process: older ones are forgotten */
#define MOST_LAUNCHES_AHEAD 64 /* how far past a wait its stream's next launch may be */
#define MOST_WAITERS 4         /* streams that one wait may have been for */

/* With fewer queries, it may be chance that the last ends as some work does. */
#define SHORTEST_POLLING_LOOP 3

/* A run of queries that outlasts all recorded work is a loop too, if it is longer than this. An
 * allocator's runs take about 1 us a query. */
#define FEWEST_BLIND_QUERIES 8
#define SHORTEST_BLIND_LOOP_NS 1000000

typedef struct {
    OrrId command; /* the event is complete when this ends */
    OrrId stream;
    bool waited_for;
} Event;

typedef struct {
    Event events[MOST_OPEN_EVENTS]; /* a ring */
    guint count;
    int64_t records; /* calls of these kinds in the whole recording */
    int64_t waits;
    bool has_sync_records;
} Process;

struct OrrEventBook {
    Process *processes;
    OrrId *snapshots;     /* by record call: its event's command */
    GArray *further;      /* OrrSortKey: a record call, and another command that its event awaits */
    OrrId *next_launches; /* by call: the next of its team's calls that launches */
};

struct OrrEventBook *orr_event_book_new(const OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    OrrId count = orr_workload_count(inference->workload, ORR_TABLE_CALL);
    struct OrrEventBook *book = g_new(struct OrrEventBook, 1);
    *book = (struct OrrEventBook){
        g_new0(Process, dag->host_shifts_ns->len), g_new0(OrrId, count + 1),
        g_array_new(FALSE, FALSE, sizeof(OrrSortKey)), g_new0(OrrId, count + 1)};
    g_autofree OrrId *next_launch = g_new0(OrrId, dag->threads->len);
    for (OrrId id = count; id > 0; id--) {
        const OrrCall *call = &orr_calls(inference->workload)[id];
        Process *process = &book->processes[orr_dag_call_process(dag, id)];
        process->records += call->kind == ORR_CALL_EVENT_RECORD;
        process->waits += call->kind == ORR_CALL_STREAM_WAIT || call->kind == ORR_CALL_EVENT_SYNC;
        process->has_sync_records |= call->kind == ORR_CALL_STREAM_WAIT && call->stream;

        OrrId *next = &next_launch[orr_dag_thread(dag, call->thread)->team];
        book->next_launches[id] = *next;
        if (inference->launched[id])
            *next = id;
    }
    return book;
}

void orr_event_book_free(struct OrrEventBook *book)
{
    if (!book)
        return;
    g_free(book->processes);
    g_free(book->snapshots);
    g_array_unref(book->further);
    g_free(book->next_launches);
    g_free(book);
}

static Process *process_of(const OrrInference *inference, OrrId call)
{
    return &inference->events->processes[orr_dag_call_process(inference->dag, call)];
}

/* 0 is the newest. NULL past the oldest. */
static Event *event_back(Process *process, guint age)
{
    if (age >= MIN(process->count, MOST_OPEN_EVENTS))
        return NULL;
    return &process->events[(process->count - 1 - age) % MOST_OPEN_EVENTS];
}

typedef struct {
    OrrInference *inference;
    OrrId call;
} Record;

/* An event on the legacy stream is complete only when the blocking streams' work is too. */
static void await_blocking_stream(void *work, OrrCause cause, void *data)
{
    const Record *record = data;
    struct OrrEventBook *book = record->inference->events;
    OrrId *last = &book->snapshots[record->call];
    OrrId other = GPOINTER_TO_UINT(work);
    if (cause == ORR_CAUSE_STREAM_ORDER)
        return;
    bool later = orr_infer_command_span(record->inference, other).end_ns >
                 orr_infer_command_span(record->inference, *last).end_ns;
    g_array_append_vals(book->further, &(OrrSortKey){record->call, 0, later ? *last : other}, 1);
    *last = later ? other : *last;
}

/* Makes `to` wait for the rest of what the event of a record call does. */
static void await_further(OrrInference *inference, OrrId record, OrrPoint to, OrrCause cause)
{
    const GArray *further = inference->events->further;
    const OrrSortKey *keys = (const void *)further->data;
    for (size_t i = orr_sort_find(keys, further->len, record);
         i < further->len && keys[i].major == record; i++)
        if (orr_infer_done_by(inference, keys[i].id, orr_infer_time(inference, to)))
            orr_infer_after(inference, keys[i].id, to, cause, ORR_RECORDED);
}

void orr_infer_event_record(OrrInference *inference, OrrId call)
{
    /* Several records with no launch between them are taken to be for different streams. */
    OrrTeamState *team = orr_infer_team(inference, call);
    guint nth = team->fresh_records++;
    OrrId stream = orr_calls(inference->workload)[call].stream;
    if (!stream)
        stream =
            nth < ORR_RECENT_STREAMS && team->recent[nth] ? team->recent[nth] : team->recent[0];
    if (!stream)
        return;
    const OrrStreamState *state = &inference->streams[stream];
    inference->events->snapshots[call] = state->latest;
    if (state->order.kind == ORR_STREAM_LEGACY)
        orr_stream_order_visit(&state->order, await_blocking_stream, &(Record){inference, call});
    OrrId command = inference->events->snapshots[call];
    Process *process = process_of(inference, call);
    process->events[process->count++ % MOST_OPEN_EVENTS] = (Event){command, stream, false};
}

static bool could_release(const OrrInference *inference, const Event *event, OrrId not_stream,
                          OrrTime at_ns)
{
    return event->command && event->stream != not_stream &&
           orr_infer_done_by(inference, event->command, at_ns);
}

/* The open event that a wait, over at `at_ns`, was most likely for: one that completed promptly
 * before then, if the waiter was `held_since_ns`; else the newest. But a program that waits for
 * every event that it records takes each stream's in turn, oldest first. */
static OrrId take_event(const OrrInference *inference, Process *process, OrrId not_stream,
                        OrrTime held_since_ns, OrrTime at_ns)
{
    bool in_turn = process->records <= process->waits + process->waits / 4 + 2;
    Event *chosen = NULL;
    Event *prompt = NULL;
    OrrTime prompt_ns = MAX(held_since_ns, at_ns - ORR_PROMPT_NS);
    Event *event = NULL;
    for (guint age = 0; (event = event_back(process, age)); age++) {
        if (event->waited_for || !could_release(inference, event, not_stream, at_ns))
            continue;
        OrrTime end_ns = orr_infer_command_span(inference, event->command).end_ns;
        if (end_ns > prompt_ns) {
            prompt = event;
            prompt_ns = end_ns;
        }
        if (!chosen || (in_turn && event->stream == chosen->stream))
            chosen = event;
    }
    chosen = prompt ? prompt : chosen;
    if (!chosen)
        return 0;
    chosen->waited_for = true;
    return chosen->command;
}

/* The next command on each of the first few streams that the team launches on after `call`. */
static size_t find_waiters(const OrrInference *inference, OrrId call, OrrId *waiters)
{
    size_t count = 0;
    OrrId launch = inference->events->next_launches[call];
    for (int i = 0; launch && i < MOST_LAUNCHES_AHEAD && count < MOST_WAITERS; i++) {
        OrrId command = inference->launched[launch];
        size_t seen = 0;
        while (seen < count && orr_infer_stream_of(inference, waiters[seen]) !=
                                   orr_infer_stream_of(inference, command))
            seen++;
        if (seen == count)
            waiters[count++] = command;
        launch = inference->events->next_launches[launch];
    }
    return count;
}

/* The work so far of the team's latest stream other than the waiter's own, if it was done in time:
 * what `a.wait_stream(b)` waits for. */
static OrrId other_stream(OrrInference *inference, OrrId call, OrrId waiter)
{
    const OrrId *recent = orr_infer_team(inference, call)->recent;
    OrrId stream = recent[recent[0] == orr_infer_stream_of(inference, waiter)];
    OrrId command = stream ? inference->streams[stream].latest : 0;
    OrrTime start_ns = orr_infer_command_span(inference, waiter).start_ns;
    return orr_infer_done_by(inference, command, start_ns) ? command : 0;
}

static OrrId guess_awaited(OrrInference *inference, OrrId call, OrrId waiter)
{
    Process *process = process_of(inference, call);
    if (process->records == 0) /* older profilers do not log them */
        return other_stream(inference, call, waiter);

    const OrrDagCommand *command = orr_dag_command(inference->dag, waiter);
    OrrId stream = orr_infer_stream_of(inference, waiter);
    OrrTime ready_ns = MAX(orr_infer_call_span(inference, command->call).end_ns,
                           orr_infer_command_span(inference, command->previous).end_ns);
    OrrId awaited = take_event(inference, process, stream, ready_ns, command->recorded.start_ns);

    /* No stream waits for itself, so a record just made was not on the stream guessed for it. */
    Event *newest = event_back(process, 0);
    if (!awaited && newest && !newest->waited_for && newest->stream == stream &&
        orr_infer_team(inference, call)->fresh_records > 0) {
        awaited = other_stream(inference, call, waiter);
        newest->waited_for = awaited != 0;
    }
    return awaited;
}

static bool make_wait(OrrInference *inference, OrrId awaited, OrrId waiter, OrrEvidence evidence)
{
    return waiter &&
           orr_infer_stream_of(inference, awaited) != orr_infer_stream_of(inference, waiter) &&
           orr_infer_after(inference, awaited, orr_point(ORR_POINT_COMMAND_START, waiter),
                           ORR_CAUSE_STREAM_WAIT, evidence);
}

static void wait_on_named_stream(OrrInference *inference, OrrId call)
{
    const OrrCall *item = &orr_calls(inference->workload)[call];
    const OrrStreamState *state = &inference->streams[item->stream];
    OrrId tail = GPOINTER_TO_UINT(state->order.tail);
    OrrId waiter = tail ? orr_dag_command(inference->dag, tail)->next
                        : g_array_index(inference->dag->first_commands, OrrId, item->stream);
    OrrId awaited = inference->events->snapshots[item->event];
    if (!item->event && waiter)
        awaited = guess_awaited(inference, call, waiter);
    make_wait(inference, awaited, waiter, orr_recorded_if(item->event));
    if (item->event && waiter)
        await_further(inference, item->event, orr_point(ORR_POINT_COMMAND_START, waiter),
                      ORR_CAUSE_STREAM_WAIT);

    if (orr_infer_command_span(inference, awaited).end_ns >
        orr_infer_command_span(inference, state->latest).end_ns)
        orr_infer_hold_stream(inference, item->stream, awaited);
}

void orr_infer_stream_wait(OrrInference *inference, OrrId call)
{
    Process *process = process_of(inference, call);
    if (orr_calls(inference->workload)[call].stream) {
        wait_on_named_stream(inference, call);
        return;
    }
    OrrId waiters[MOST_WAITERS];
    size_t count = process->has_sync_records ? 0 : find_waiters(inference, call, waiters);
    if (count == 0 ||
        make_wait(inference, guess_awaited(inference, call, waiters[0]), waiters[0], ORR_DEDUCED))
        return;

    /* A fork: the event just recorded is for streams that are launched on later. */
    Event *newest = event_back(process, 0);
    if (!newest || orr_infer_team(inference, call)->fresh_records == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        guint edges = inference->dag->edges->len;
        if (could_release(inference, newest, 0,
                          orr_infer_command_span(inference, waiters[i]).start_ns))
            make_wait(inference, newest->command, waiters[i], ORR_DEDUCED);
        if (inference->dag->edges->len > edges) {
            newest->waited_for = true;
            return;
        }
    }
}

void orr_infer_event_sync(OrrInference *inference, OrrId call)
{
    OrrPoint end = orr_point(ORR_POINT_CALL_END, call);
    OrrId event = orr_calls(inference->workload)[call].event;
    if (event)
        await_further(inference, event, end, ORR_CAUSE_SYNC);
    if (event && orr_infer_after(inference, inference->events->snapshots[event], end,
                                 ORR_CAUSE_SYNC, ORR_RECORDED))
        return;

    OrrSpan span = orr_infer_call_span(inference, call);
    Process *process = process_of(inference, call);
    OrrId awaited = take_event(inference, process, 0, span.start_ns, span.end_ns);
    /* A long call that no known event explains waited for whatever ended last during it. */
    OrrTime known_ns = MAX(span.start_ns, orr_infer_command_span(inference, awaited).end_ns);
    OrrId last = orr_infer_last_to_end(
        inference, (OrrSuspect){.process = orr_dag_call_process(inference->dag, call),
                                .window = {known_ns + ORR_PROMPT_NS, span.end_ns},
                                .issued_by = call});
    if (last)
        awaited = last;
    OrrId current = orr_infer_team(inference, call)->recent[0];
    if (!awaited && current && process->records == 0)
        awaited = inference->streams[current].latest;
    if (orr_infer_done_by(inference, awaited, span.end_ns))
        orr_infer_after(inference, awaited, end, ORR_CAUSE_SYNC,
                        last ? ORR_COINCIDENT : ORR_DEDUCED);
}

/* The work that a run of queries was polling: an event or a stream that completed between its last
 * two queries. */
static OrrId find_polled(OrrInference *inference, OrrId first, OrrId last)
{
    OrrId before_last = orr_dag_call(inference->dag, last)->previous;
    OrrSpan window = {orr_infer_call_span(inference, before_last).start_ns - ORR_CLOCK_TOLERANCE_NS,
                      orr_infer_call_span(inference, last).end_ns};
    Event *event = NULL;
    for (guint age = 0; (event = event_back(process_of(inference, first), age)); age++) {
        OrrTime end_ns = orr_infer_command_span(inference, event->command).end_ns;
        if (event->command && end_ns >= window.start_ns && end_ns <= window.end_ns) {
            event->waited_for = true;
            return event->command;
        }
    }
    return orr_infer_last_to_end(
        inference, (OrrSuspect){.process = orr_dag_call_process(inference->dag, first),
                                .window = window,
                                .issued_by = first,
                                .drains = true});
}

/* The longest time from one query's start to the next one's end, leaving out the last pair where
 * there are others: that is how late the loop can be expected to notice. */
static OrrTime usual_interval_ns(const OrrDag *dag, OrrId first, OrrId last)
{
    OrrTime longest_ns = 0;
    for (OrrId id = first; id != last; id = orr_dag_call(dag, id)->next) {
        OrrId next = orr_dag_call(dag, id)->next;
        if (next != last || id == first)
            longest_ns = MAX(longest_ns, orr_dag_call(dag, next)->recorded.end_ns -
                                             orr_dag_call(dag, id)->recorded.start_ns);
    }
    return longest_ns;
}

/* Makes one wait of the queries from `first` to `last`, however many a changed run would take. */
static OrrId fold_queries(OrrDag *dag, OrrId first, OrrId last)
{
    OrrSpan span = {orr_dag_call(dag, first)->recorded.start_ns,
                    orr_dag_call(dag, last)->recorded.end_ns};
    OrrId loop =
        orr_dag_add_call(dag, orr_dag_call_item(dag, first)->thread,
                         orr_dag_call(dag, first)->previous, ORR_CALL_IDLE, "polling loop", span);
    OrrId after = orr_dag_call(dag, last)->next;
    for (OrrId id = first; id != after; id = orr_dag_call(dag, id)->next) {
        orr_dag_call(dag, id)->passive = true;
        orr_dag_call(dag, id)->previous = loop;
    }
    orr_dag_call(dag, loop)->next = after;
    if (after)
        orr_dag_call(dag, after)->previous = loop;
    return loop;
}

/* An allocator's run seldom spans the moment at which the newest event completes, so one that does
 * may be much shorter. `newest` is NULL if there is none to go by. */
static bool is_long_for_a_run(const OrrInference *inference, OrrSpan run, const Event *newest)
{
    OrrTime done_ns = newest ? orr_infer_command_span(inference, newest->command).end_ns : 0;
    bool spans_it = done_ns > run.start_ns && done_ns < run.end_ns;
    return orr_span_ns(run) > (spans_it ? ORR_PROMPT_NS : SHORTEST_BLIND_LOOP_NS);
}

/* Allocators also query events, a few at a time and without waiting. So it takes a run that ends
 * when the work does to show that a thread polls; from then on, its short runs outside operators
 * are loops that found the work done. */
void orr_infer_polling(OrrInference *inference, OrrId call)
{
    OrrDag *dag = inference->dag;
    const OrrCall *item = &orr_calls(inference->workload)[call];
    if (orr_dag_call(dag, orr_dag_call(dag, call)->previous)->kind == ORR_CALL_QUERY)
        return;
    OrrId last = call;
    int length = 1;
    for (OrrId next = orr_dag_call(dag, call)->next;
         orr_dag_call(dag, next)->kind == ORR_CALL_QUERY && !inference->launched[next] &&
         orr_calls(inference->workload)[next].scope == item->scope;
         next = orr_dag_call(dag, next)->next, length++)
        last = next;

    OrrTeamState *team = orr_infer_team(inference, call);
    OrrId polled = length >= SHORTEST_POLLING_LOOP ? find_polled(inference, call, last) : 0;
    bool in_operator =
        item->scope && orr_scopes(inference->workload)[item->scope].kind == ORR_SCOPE_OPERATOR;
    team->polls |= polled && !in_operator;
    OrrSpan span = {orr_infer_call_span(inference, call).start_ns,
                    orr_infer_call_span(inference, last).end_ns};
    Event *newest = event_back(process_of(inference, call), 0);
    bool blind = !polled && length >= FEWEST_BLIND_QUERIES &&
                 is_long_for_a_run(inference, span, in_operator ? NULL : newest) &&
                 orr_infer_last_sign_of_work_ns(dag, item->thread, span.start_ns, span.end_ns) ==
                     span.start_ns;
    if (blind || (!polled && team->polls && !in_operator)) {
        if (newest && !newest->waited_for && could_release(inference, newest, 0, span.end_ns)) {
            newest->waited_for = true;
            polled = newest->command;
        }
    }
    if (!polled && !blind)
        return;
    OrrTime interval_ns = usual_interval_ns(dag, call, last);
    OrrId loop = fold_queries(dag, call, last);
    orr_dag_call(dag, loop)->unexplained_ns =
        blind ? orr_span_ns(span) : 0; /* until an edge binds */
    if (orr_infer_after(inference, polled, orr_point(ORR_POINT_CALL_END, loop), ORR_CAUSE_POLL,
                        ORR_DEDUCED))
        orr_dag_edge(dag, orr_dag_call(dag, loop)->end_causes)->lag_ns = interval_ns;
}

/* An earlier rule may have waited for a query that is now part of a loop, and never simulated. */
void orr_infer_rehome_edges(OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    for (uint32_t i = 1; i < dag->edges->len; i++) {
        OrrEdge *edge = orr_dag_edge(dag, i);
        OrrPointKind kind = orr_point_kind(edge->from);
        if (kind != ORR_POINT_CALL_START && kind != ORR_POINT_CALL_END)
            continue;
        const OrrDagCall *query = orr_dag_call(dag, orr_point_id(edge->from));
        if (!query->passive)
            continue;
        OrrPoint loop_end = orr_point(ORR_POINT_CALL_END, query->previous);
        edge->from = orr_infer_time(inference, loop_end) < orr_infer_time(inference, edge->to)
                         ? loop_end
                         : orr_point(ORR_POINT_CALL_START, query->previous);
    }
}
