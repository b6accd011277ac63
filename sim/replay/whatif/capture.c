/* --graph: the work launched under a scope becomes a segment. One launch replaces the scope's host
 * time, and graph gaps replace the gaps between its commands. A call that waits for the device
 * cannot be captured, so it stays, and splits the segment. */
#include "sim/replay/whatif/changes.h"

#include "model/base/sort.h"
#include "model/workload/recording.h"
#include "sim/replay/host_scale.h"

#define LAUNCH_NS_PER_NODE 1

typedef struct {
    OrrDag *dag;
    OrrId *pieces;          /* by call: the run of capturable calls that it is in, from 1 */
    GArray *first_launches; /* by piece: its first call that launches, or 0 */
    bool *captured;         /* by scope of the regions: whether it launches anything */
} Capture;

/* The calls under the cover's scopes, by scope and then by start. Threads that launch nothing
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

static void find_pieces(Capture *capture, const GArray *calls)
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
        capture->pieces[keys[i].id] = firsts->len - 1;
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

static void retime_edges(OrrDag *dag, const OrrDagCommand *command, OrrId launch)
{
    ORR_EACH_EDGE (edge, dag, command->start_causes) {
        if (edge->cause == ORR_CAUSE_LAUNCH) {
            if (!can_follow(dag, edge, orr_dag_call(dag, launch)->next))
                continue;
            edge->from = orr_point(ORR_POINT_CALL_END, launch);
            edge->lag_ns = dag->usual.launch_lag_ns;
            edge->unexplained_ns = 0;
        } else if (orr_point_kind(edge->from) == ORR_POINT_COMMAND_END &&
                   orr_dag_command(dag, orr_point_id(edge->from))->segment == command->segment) {
            edge->lag_ns = dag->usual.graph_gap_ns;
            edge->unexplained_ns = 0;
        }
    }
}

static void make_segment(OrrDag *dag, OrrId first_launch, const OrrId *commands, size_t count)
{
    OrrSegment item = orr_segment_of(dag->workload, commands, count);
    OrrId segment = orr_workload_count(dag->workload, ORR_TABLE_SEGMENT) +
                    g_array_append_val(dag->added_segments, item)->len;

    /* The launch takes the place of the piece's first, with the host time that led up to it. */
    OrrDagCall replaced = *orr_dag_call(dag, first_launch);
    OrrId thread = orr_dag_call_item(dag, first_launch)->thread;
    OrrSpan instant = {replaced.recorded.start_ns, replaced.recorded.start_ns};
    OrrId launch = orr_dag_add_call(dag, thread, replaced.previous, ORR_CALL_GRAPH_LAUNCH,
                                    "graph launch", instant);
    OrrDagCall *call = orr_dag_call(dag, launch);
    call->lead_ns = replaced.lead_ns;
    call->own_ns =
        orr_time_scale(dag->usual.graph_launch_call_ns + (OrrTime)count * LAUNCH_NS_PER_NODE,
                       orr_host_scale_over(dag->host_scale, thread, instant));
    orr_dag_call(dag, first_launch)->lead_ns = 0;

    for (size_t i = 0; i < count; i++) {
        orr_dag_command(dag, commands[i])->segment = segment;
        orr_dag_command(dag, commands[i])->call = launch;
    }
    for (size_t i = 0; i < count; i++)
        retime_edges(dag, orr_dag_command(dag, commands[i]), launch);
}

static void make_segments(const Capture *capture)
{
    OrrDag *dag = capture->dag;
    g_autofree OrrSortKey *keys = g_new(OrrSortKey, dag->commands->len);
    size_t count = 0;
    for (OrrId id = 1; id < dag->commands->len; id++) {
        OrrId piece = capture->pieces[orr_dag_command(dag, id)->call];
        if (piece)
            keys[count++] = (OrrSortKey){piece, 0, id};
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

void orr_capture_scopes(OrrDag *dag, const OrrRegions *regions)
{
    g_autofree OrrId *pieces = g_new0(OrrId, dag->calls->len);
    g_autoptr(GArray) first_launches = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrId)), 1);
    g_autofree bool *captured = g_new0(bool, regions->scopes->len + 1);
    Capture capture = {dag, pieces, first_launches, captured};
    g_autoptr(GArray) calls = list_calls(dag, regions);
    find_pieces(&capture, calls);
    guint segments_before = dag->added_segments->len;
    make_segments(&capture);

    for (guint i = 0; i < calls->len; i++) {
        const OrrSortKey *key = &g_array_index(calls, OrrSortKey, i);
        OrrDagCall *call = orr_dag_call(dag, key->id);
        if (pieces[key->id] && captured[key->major] && call->kind != ORR_CALL_IDLE) {
            call->removed = true;
            call->own_ns = 0;
            orr_drop_edges(dag, key->id, ORR_CAUSE_QUEUE_FULL);
        }
    }
    stop_host_time(&capture, regions);
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_NOTHING_CAPTURED,
                     dag->added_segments->len == segments_before,
                     "no work is launched in the scopes that --graph names");
}
