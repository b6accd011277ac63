/* --graph: the work launched under a scope becomes a segment. One launch replaces the scope's host
 * time, and graph gaps replace the gaps between its commands. A call that waits for the device
 * cannot be captured, so it stays, and splits the segment. */
#include "sim/replay/whatif/changes.h"

#include "model/base/sort.h"
#include "model/workload/recording.h"
#include "sim/replay/pace.h"

#define LAUNCH_NS_PER_NODE 1

typedef struct {
    OrrNetwork *network;
    OrrId *pieces;          /* by call: the run of capturable calls that it is in, from 1 */
    GArray *first_launches; /* by piece: its first call that launches, or 0 */
    bool *captured;         /* by scope of the cover: whether it launches anything */
} Capture;

/* The calls under the cover's scopes, by scope and then by start. Threads that launch nothing
 * carry on as they were. */
static GArray *list_calls(const OrrNetwork *network, const OrrCover *cover)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (OrrId id = 1; id < network->calls->len; id++) {
        const OrrNetCall *call = orr_network_call(network, id);
        if (cover->owners[id] && !call->removed &&
            orr_network_thread(network, orr_network_call_item(network, id)->thread)->launches)
            g_array_append_vals(calls,
                                &(OrrSortKey){cover->owners[id], call->recorded.start_ns, id}, 1);
    }
    orr_sort_keys((void *)calls->data, calls->len);
    return calls;
}

static void find_pieces(Capture *capture, const GArray *calls)
{
    const OrrNetwork *network = capture->network;
    g_autofree bool *launches = g_new0(bool, network->calls->len);
    for (OrrId id = 1; id < network->commands->len; id++)
        launches[orr_network_command(network, id)->call] = true;

    GArray *firsts = capture->first_launches;
    const OrrSortKey *keys = (const void *)calls->data;
    for (guint i = 0; i < calls->len; i++) {
        bool stays = orr_network_call_syncs(network, keys[i].id);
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
static bool can_follow(const OrrNetwork *network, const OrrEdge *edge, OrrId first)
{
    if (orr_network_command(network, orr_point_id(edge->to))->recorded.start_ns >
        orr_network_call(network, first)->recorded.start_ns)
        return true;
    OrrId from = orr_point_id(edge->from);
    OrrPointKind kind = orr_point_kind(edge->from);
    if (kind != ORR_POINT_CALL_START && kind != ORR_POINT_CALL_END)
        return false;
    return from == first ||
           (from > first && from <= orr_workload_count(network->workload, ORR_TABLE_CALL) &&
            orr_network_call_item(network, from)->thread ==
                orr_network_call_item(network, first)->thread);
}

static void retime_edges(OrrNetwork *network, const OrrNetCommand *command, OrrId launch)
{
    ORR_EACH_EDGE (edge, network, command->start_causes) {
        if (edge->cause == ORR_CAUSE_LAUNCH) {
            if (!can_follow(network, edge, orr_network_call(network, launch)->next))
                continue;
            edge->from = orr_point(ORR_POINT_CALL_END, launch);
            edge->lag_ns = network->usual.launch_lag_ns;
            edge->unexplained_ns = 0;
        } else if (orr_point_kind(edge->from) == ORR_POINT_COMMAND_END &&
                   orr_network_command(network, orr_point_id(edge->from))->segment ==
                       command->segment) {
            edge->lag_ns = network->usual.graph_gap_ns;
            edge->unexplained_ns = 0;
        }
    }
}

static void make_segment(OrrNetwork *network, OrrId first_launch, const OrrId *commands,
                         size_t count)
{
    OrrSegment item = orr_segment_of(network->workload, commands, count);
    OrrId segment = orr_workload_count(network->workload, ORR_TABLE_SEGMENT) +
                    g_array_append_val(network->added_segments, item)->len;

    /* The launch takes the place of the piece's first, with the host time that led up to it. */
    OrrNetCall replaced = *orr_network_call(network, first_launch);
    OrrId thread = orr_network_call_item(network, first_launch)->thread;
    OrrSpan instant = {replaced.recorded.start_ns, replaced.recorded.start_ns};
    OrrId launch = orr_network_add_call(network, thread, replaced.previous, ORR_CALL_GRAPH_LAUNCH,
                                        "graph launch", instant);
    OrrNetCall *call = orr_network_call(network, launch);
    call->lead_ns = replaced.lead_ns;
    call->own_ns =
        orr_time_scale(network->usual.graph_launch_call_ns + (OrrTime)count * LAUNCH_NS_PER_NODE,
                       orr_pace_over(network->pace, thread, instant));
    orr_network_call(network, first_launch)->lead_ns = 0;

    for (size_t i = 0; i < count; i++) {
        orr_network_command(network, commands[i])->segment = segment;
        orr_network_command(network, commands[i])->call = launch;
    }
    for (size_t i = 0; i < count; i++)
        retime_edges(network, orr_network_command(network, commands[i]), launch);
}

static void make_segments(const Capture *capture)
{
    OrrNetwork *network = capture->network;
    g_autofree OrrSortKey *keys = g_new(OrrSortKey, network->commands->len);
    size_t count = 0;
    for (OrrId id = 1; id < network->commands->len; id++) {
        OrrId piece = capture->pieces[orr_network_command(network, id)->call];
        if (piece)
            keys[count++] = (OrrSortKey){piece, 0, id};
    }
    orr_sort_keys(keys, count);

    g_autofree OrrId *commands = g_new(OrrId, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && keys[end].major == keys[first].major; end++)
            commands[end] = keys[end].id;
        make_segment(network, g_array_index(capture->first_launches, OrrId, keys[first].major),
                     commands + first, end - first);
    }
}

/* Takes out the host time of the scopes that were captured, on every thread that launches. */
static void stop_host_time(const Capture *capture, const OrrCover *cover)
{
    OrrNetwork *network = capture->network;
    const OrrThread *threads = orr_threads(network->workload);
    g_autofree guint *seen = g_new0(guint, network->host_shifts_ns->len);
    g_autofree GArray **spans = g_new0(GArray *, network->host_shifts_ns->len);
    for (guint i = 0; i < cover->scopes->len; i++) {
        OrrId thread = orr_scopes(network->workload)[g_array_index(cover->scopes, OrrId, i)].thread;
        OrrId process = threads[thread].process;
        const OrrSpan *span =
            &g_array_index(orr_cover_spans(cover, thread), OrrSpan, seen[process]++);
        if (!spans[process])
            spans[process] = g_array_new(FALSE, FALSE, sizeof(OrrSpan));
        if (capture->captured[i + 1])
            g_array_append_vals(spans[process], span, 1);
    }
    for (OrrId id = 1; id < network->threads->len; id++) {
        GArray *own = spans[threads[id].process];
        if (own && orr_network_thread(network, id)->launches)
            orr_pace_scale(network->pace, id, own, 0);
    }
    for (OrrId id = 1; id < network->host_shifts_ns->len; id++)
        g_clear_pointer(&spans[id], g_array_unref);
}

void orr_capture_scopes(OrrNetwork *network, const OrrCover *cover)
{
    g_autofree OrrId *pieces = g_new0(OrrId, network->calls->len);
    g_autoptr(GArray) first_launches = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrId)), 1);
    g_autofree bool *captured = g_new0(bool, cover->scopes->len + 1);
    Capture capture = {network, pieces, first_launches, captured};
    g_autoptr(GArray) calls = list_calls(network, cover);
    find_pieces(&capture, calls);
    guint segments_before = network->added_segments->len;
    make_segments(&capture);

    for (guint i = 0; i < calls->len; i++) {
        const OrrSortKey *key = &g_array_index(calls, OrrSortKey, i);
        OrrNetCall *call = orr_network_call(network, key->id);
        if (pieces[key->id] && captured[key->major] && call->kind != ORR_CALL_IDLE) {
            call->removed = true;
            call->own_ns = 0;
            orr_drop_edges(network, key->id, ORR_CAUSE_QUEUE_FULL);
        }
    }
    stop_host_time(&capture, cover);
    orr_network_diagnose(network, "nothing_captured",
                         network->added_segments->len == segments_before,
                         "no work is launched in the scopes that --graph names");
}
