/* --graph: the work launched under a scope becomes a segment. One launch replaces the scope's host
 * time, and graph gaps replace the gaps between its commands. A call that waits for the device
 * cannot be captured, so it stays, and splits the segment. */
#include "sim/replay/whatif/capture.h"

#include "model/base/sort.h"
#include "model/workload/recording.h"
#include "sim/core/stream.h"
#include "sim/replay/host_scale.h"

typedef struct {
    OrrDag *dag;
    OrrId *stretches;       /* by call: the stretch of capturable calls that it is in, from 1 */
    GArray *first_launches; /* by stretch: its first call that launches, or 0 */
    bool *captured;         /* by region: whether it launches anything */
} Capture;

/* The calls in the regions, by region and then by start. Threads that launch nothing
 * carry on as they were. */
static GArray *list_calls(const OrrDag *dag, const OrrRegions *regions)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (OrrId id = 1; id < dag->calls->len; id++) {
        const OrrDagCall *call = orr_dag_call(dag, id);
        if (regions->owners[id] && !call->removed &&
            orr_dag_thread(dag, orr_dag_call_item(dag, id)->thread)->launches)
            g_array_append_vals(calls,
                                &(OrrSortKey){regions->owners[id], call->recorded.start_ns, id}, 1);
    }
    orr_sort_keys((void *)calls->data, calls->len);
    return calls;
}

static void find_stretches(Capture *capture, const GArray *calls)
{
    const OrrDag *dag = capture->dag;
    g_autofree bool *launches = g_new0(bool, dag->calls->len);
    for (OrrId id = 1; id < dag->commands->len; id++)
        launches[orr_dag_command(dag, id)->call] = true;

    GArray *firsts = capture->first_launches;
    const OrrSortKey *keys = (const void *)calls->data;
    for (guint i = 0; i < calls->len; i++) {
        bool stays = orr_dag_call_syncs(dag, keys[i].id);
        if (i == 0 || keys[i].major != keys[i - 1].major || stays)
            g_array_set_size(firsts, firsts->len + 1);
        if (stays)
            continue;
        capture->stretches[keys[i].id] = firsts->len - 1;
        OrrId *first = &g_array_index(firsts, OrrId, firsts->len - 1);
        if (launches[keys[i].id] && !*first)
            *first = keys[i].id;
        capture->captured[keys[i].major] |= launches[keys[i].id];
    }
}

/* Whether a launch edge can come from the call `first` instead, and close no cycle. That is in
 * doubt only where clocks disagree or are coarse, and the command seems to start no later than that
 * call. */
static bool can_follow(const OrrDag *dag, const OrrEdge *edge, OrrId first)
{
    if (orr_dag_command(dag, orr_point_id(edge->to))->recorded.start_ns >
        orr_dag_call(dag, first)->recorded.start_ns)
        return true;
    OrrId from = orr_point_id(edge->from);
    OrrPointKind kind = orr_point_kind(edge->from);
    if (kind != ORR_POINT_CALL_START && kind != ORR_POINT_CALL_END)
        return false;
    return from == first ||
           (from > first && from <= orr_workload_count(dag->workload, ORR_TABLE_CALL) &&
            orr_dag_call_item(dag, from)->thread == orr_dag_call_item(dag, first)->thread);
}

static void retime_edges(OrrDag *dag, OrrId id, OrrId launch)
{
    const OrrDagCommand *command = orr_dag_command(dag, id);
    const OrrCostModel *costs = orr_dag_costs(dag, orr_dag_device(dag, id));
    ORR_EACH_EDGE (edge, dag, command->start_causes) {
        if (edge->cause == ORR_CAUSE_LAUNCH) {
            if (!can_follow(dag, edge, orr_dag_call(dag, launch)->next))
                continue;
            /* Time within the call that is replaced goes with that call. */
            if (orr_point_kind(edge->from) == ORR_POINT_CALL_START)
                edge->unexplained_ns = 0;
            edge->from = orr_point(ORR_POINT_CALL_END, launch);
            edge->lag_ns = orr_time_add(costs->latency_ns, edge->unexplained_ns);
        } else if (orr_point_kind(edge->from) == ORR_POINT_COMMAND_END &&
                   orr_dag_command(dag, orr_point_id(edge->from))->segment == command->segment) {
            edge->lag_ns = orr_time_add(costs->graph_gap_ns, edge->unexplained_ns);
        }
    }
}

static void make_segment(OrrDag *dag, OrrId first_launch, const OrrId *commands, size_t count)
{
    OrrSegment item = orr_segment_of(dag->workload, commands, count);
    OrrId segment = orr_workload_count(dag->workload, ORR_TABLE_SEGMENT) +
                    g_array_append_val(dag->added_segments, item)->len;

    /* The launch takes the place of the stretch's first, with the host time that led up to it. */
    OrrDagCall replaced = *orr_dag_call(dag, first_launch);
    OrrId thread = orr_dag_call_item(dag, first_launch)->thread;
    OrrSpan instant = {replaced.recorded.start_ns, replaced.recorded.start_ns};
    OrrId launch = orr_dag_add_call(dag, thread, replaced.previous, ORR_CALL_GRAPH_LAUNCH,
                                    "graph launch", instant);
    OrrDagCall *call = orr_dag_call(dag, launch);
    call->lead_ns = replaced.lead_ns;
    call->own_ns = orr_time_scale(
        orr_cost_submit_ns(orr_dag_costs(dag, orr_dag_device(dag, *commands)), count),
        orr_host_scale_over(dag->host_scale, thread, instant));
    orr_dag_call(dag, first_launch)->lead_ns = 0;

    for (size_t i = 0; i < count; i++) {
        orr_dag_command(dag, commands[i])->segment = segment;
        orr_dag_command(dag, commands[i])->call = launch;
    }
    for (size_t i = 0; i < count; i++)
        retime_edges(dag, commands[i], launch);
}

static void make_segments(const Capture *capture)
{
    OrrDag *dag = capture->dag;
    g_autofree OrrSortKey *keys = g_new(OrrSortKey, dag->commands->len);
    size_t count = 0;
    for (OrrId id = 1; id < dag->commands->len; id++) {
        OrrId stretch = capture->stretches[orr_dag_command(dag, id)->call];
        if (stretch)
            keys[count++] = (OrrSortKey){stretch, 0, id};
    }
    orr_sort_keys(keys, count);

    g_autofree OrrId *commands = g_new(OrrId, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && keys[end].major == keys[first].major; end++)
            commands[end] = keys[end].id;
        make_segment(dag, g_array_index(capture->first_launches, OrrId, keys[first].major),
                     commands + first, end - first);
    }
}

/* Takes out the host time of the scopes that were captured, on every thread that launches. */
static void stop_host_time(const Capture *capture, const OrrRegions *regions)
{
    OrrDag *dag = capture->dag;
    const OrrThread *threads = orr_threads(dag->workload);
    g_autofree guint *seen = g_new0(guint, dag->host_shifts_ns->len);
    g_autofree GArray **spans = g_new0(GArray *, dag->host_shifts_ns->len);
    for (guint i = 0; i < regions->scopes->len; i++) {
        OrrId thread = orr_scopes(dag->workload)[g_array_index(regions->scopes, OrrId, i)].thread;
        OrrId process = threads[thread].process;
        const OrrSpan *span =
            &g_array_index(orr_regions_spans(regions, thread), OrrSpan, seen[process]++);
        if (!spans[process])
            spans[process] = g_array_new(FALSE, FALSE, sizeof(OrrSpan));
        if (capture->captured[i + 1])
            g_array_append_vals(spans[process], span, 1);
    }
    for (OrrId id = 1; id < dag->threads->len; id++) {
        GArray *own = spans[threads[id].process];
        if (own && orr_dag_thread(dag, id)->launches)
            orr_host_scale_multiply(dag->host_scale, id, own, 0);
    }
    for (OrrId id = 1; id < dag->host_shifts_ns->len; id++)
        g_clear_pointer(&spans[id], g_array_unref);
}

static bool is_new_graph(const OrrDag *dag, OrrId command, OrrId first_launch)
{
    return orr_dag_command(dag, command)->call >= first_launch;
}

/* Whether the launch of `command` did not wait for `oldest` to make room, because that could not
 * have ended first. */
static bool ran_over(const OrrDag *dag, OrrId oldest, OrrId command)
{
    OrrId call = orr_commands(dag->workload)[command].call;
    return dag->workload->source.simulated &&
           orr_dag_command(dag, oldest)->recorded.end_ns > orr_dag_call(dag, call)->recorded.end_ns;
}

/* A graph takes one place in a launch queue where its commands took many, so on each stream with a
 * new one, whose calls are `first_launch` and on, the waits for room are worked out again. */
static void refill_launch_queues(OrrDag *dag, OrrId first_launch)
{
    const OrrCommand *items = orr_commands(dag->workload);
    g_autofree bool *changed = g_new0(bool, dag->first_commands->len);
    for (OrrId id = 1; id < dag->commands->len; id++)
        changed[items[id].stream] |= is_new_graph(dag, id, first_launch);
    for (uint32_t i = 1; i < dag->edges->len; i++) {
        OrrEdge *edge = orr_dag_edge(dag, i);
        if (edge->cause == ORR_CAUSE_QUEUE_FULL &&
            orr_point_kind(edge->from) == ORR_POINT_COMMAND_END &&
            changed[items[orr_point_id(edge->from)].stream])
            edge->cause = ORR_CAUSE_NONE;
    }
    for (OrrId stream = 1; stream < dag->first_commands->len; stream++) {
        const OrrStream *item = &orr_streams(dag->workload)[stream];
        int64_t depth = orr_dag_costs(dag, item->device)->queue_depth;
        OrrLaunchQueue queue = {0};
        for (OrrId id = g_array_index(dag->first_commands, OrrId, stream);
             id && changed[stream] && depth > 0 && item->kind != ORR_STREAM_DIRECT;
             id = orr_dag_command(dag, id)->next) {
            if (!orr_dag_ends_launch(dag, id))
                continue;
            OrrId oldest =
                GPOINTER_TO_UINT(orr_launch_queue_add(&queue, depth, GUINT_TO_POINTER(id)));
            OrrId call = orr_dag_command(dag, id)->call;
            if (oldest && call && orr_dag_command(dag, oldest)->call != call &&
                !ran_over(dag, oldest, id))
                orr_dag_add_edge(dag, (OrrEdge){.from = orr_point(ORR_POINT_COMMAND_END, oldest),
                                                .to = orr_point(ORR_POINT_CALL_END, call),
                                                .cause = ORR_CAUSE_QUEUE_FULL,
                                                .inferred = !dag->workload->source.simulated});
        }
        orr_launch_queue_clear(&queue, NULL);
    }
}

/* A replayed segment has one fence, so a later call that waited for one of its commands, or later
 * work that did, now waits for the last. */
static void wait_for_whole_segments(OrrDag *dag, OrrId first_launch)
{
    const OrrCommand *items = orr_commands(dag->workload);
    g_autofree OrrId *last_of = g_new0(OrrId, dag->commands->len);
    for (OrrId id = dag->commands->len - 1; id > 0; id--)
        if (is_new_graph(dag, id, first_launch))
            last_of[id] =
                orr_dag_ends_launch(dag, id) ? id : last_of[orr_dag_command(dag, id)->next];
    for (uint32_t i = 1; i < dag->edges->len; i++) {
        OrrEdge *edge = orr_dag_edge(dag, i);
        OrrId last = orr_point_kind(edge->from) == ORR_POINT_COMMAND_END
                         ? last_of[orr_point_id(edge->from)]
                         : 0;
        OrrId to = orr_point_id(edge->to);
        OrrId waiter = orr_point_kind(edge->to) == ORR_POINT_CALL_END ? to : items[to].call;
        bool inside = orr_point_kind(edge->to) != ORR_POINT_CALL_END &&
                      orr_dag_command(dag, to)->call == orr_dag_command(dag, last)->call;
        if (last && !inside && waiter > items[last].call)
            edge->from = orr_point(ORR_POINT_COMMAND_END, last);
    }
}

void orr_capture_scopes(OrrDag *dag, const OrrRegions *regions)
{
    g_autofree OrrId *stretches = g_new0(OrrId, dag->calls->len);
    g_autoptr(GArray) first_launches = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrId)), 1);
    g_autofree bool *captured = g_new0(bool, regions->scopes->len + 1);
    Capture capture = {dag, stretches, first_launches, captured};
    g_autoptr(GArray) calls = list_calls(dag, regions);
    find_stretches(&capture, calls);
    guint segments_before = dag->added_segments->len;
    OrrId first_launch = dag->calls->len;
    make_segments(&capture);
    refill_launch_queues(dag, first_launch);
    if (dag->workload->source.simulated)
        wait_for_whole_segments(dag, first_launch);

    for (guint i = 0; i < calls->len; i++) {
        const OrrSortKey *key = &g_array_index(calls, OrrSortKey, i);
        OrrDagCall *call = orr_dag_call(dag, key->id);
        if (stretches[key->id] && captured[key->major]) {
            call->removed = call->kind != ORR_CALL_IDLE;
            call->own_ns = call->unexplained_ns = 0;
            /* With one launch for all threads, none has another to wait for. */
            ORR_EACH_EDGE (edge, dag, call->removed ? 0 : call->end_causes)
                edge->unexplained_ns = 0;
        }
    }
    stop_host_time(&capture, regions);
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_NOTHING_CAPTURED,
                     dag->added_segments->len == segments_before,
                     "no work is launched in the scopes that --graph names");
}
