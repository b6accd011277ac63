/* The network's arrays. */
#include "sim/replay/network.h"

#include "sim/replay/pace.h"

static GArray *zeroed(size_t size, guint count)
{
    return g_array_set_size(g_array_sized_new(FALSE, TRUE, (guint)size, count), count);
}

OrrNetwork *orr_network_new(const OrrWorkload *workload)
{
    GArray *const *tables = workload->tables;
    OrrNetwork *network = g_new(OrrNetwork, 1);
    *network = (OrrNetwork){
        .workload = workload,
        .calls = zeroed(sizeof(OrrNetCall), tables[ORR_TABLE_CALL]->len),
        .commands = zeroed(sizeof(OrrNetCommand), tables[ORR_TABLE_COMMAND]->len),
        .edges = zeroed(sizeof(OrrEdge), 1),
        .meetings = zeroed(sizeof(uint32_t), 1),
        .threads = zeroed(sizeof(OrrNetThread), tables[ORR_TABLE_THREAD]->len),
        .first_commands = zeroed(sizeof(OrrId), tables[ORR_TABLE_STREAM]->len),
        .added_calls = zeroed(sizeof(OrrCall), 0),
        .added_segments = zeroed(sizeof(OrrSegment), 0),
        .host_shifts_ns = zeroed(sizeof(OrrTime), tables[ORR_TABLE_PROCESS]->len),
        .diagnostics = zeroed(sizeof(OrrDiagnostic), 0),
    };
    return network;
}

#define ARRAYS_OF(network)                                                                         \
    {                                                                                              \
        &(network)->calls, &(network)->commands, &(network)->edges, &(network)->meetings,          \
            &(network)->threads, &(network)->first_commands, &(network)->added_calls,              \
            &(network)->added_segments, &(network)->host_shifts_ns, &(network)->diagnostics        \
    }

OrrNetwork *orr_network_copy(const OrrNetwork *network)
{
    OrrNetwork *copy = g_new(OrrNetwork, 1);
    *copy = *network;
    copy->pace = NULL;
    GArray **arrays[] = ARRAYS_OF(copy);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        *arrays[i] = g_array_copy(*arrays[i]);
    return copy;
}

void orr_network_free(OrrNetwork *network)
{
    if (!network)
        return;
    GArray **arrays[] = ARRAYS_OF(network);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(*arrays[i]);
    orr_pace_free(network->pace);
    g_free(network);
}

uint32_t *orr_network_causes(const OrrNetwork *network, OrrPoint point)
{
    OrrId id = orr_point_id(point);
    switch (orr_point_kind(point)) {
    case ORR_POINT_MEETING:
        return &g_array_index(network->meetings, uint32_t, id);
    case ORR_POINT_COMMAND_START:
        return &orr_network_command(network, id)->start_causes;
    case ORR_POINT_COMMAND_END:
        return &orr_network_command(network, id)->end_causes;
    default:
        return &orr_network_call(network, id)->end_causes;
    }
}

void orr_network_add_edge(OrrNetwork *network, OrrEdge edge)
{
    uint32_t *first = orr_network_causes(network, edge.to);
    edge.next = *first;
    *first = network->edges->len;
    g_array_append_val(network->edges, edge);
}

OrrId orr_network_add_call(OrrNetwork *network, OrrId thread, OrrId after, OrrCallKind kind,
                           const char *name, OrrSpan recorded)
{
    OrrCall item = {.recorded = ORR_NO_SPAN,
                    .name = orr_names_add(network->workload->names, name),
                    .thread = thread,
                    .kind = (uint8_t)kind};
    g_array_append_val(network->added_calls, item);

    OrrId id = network->calls->len;
    OrrId *link = after ? &orr_network_call(network, after)->next
                        : &orr_network_thread(network, thread)->first_call;
    OrrNetCall call = {.recorded = recorded, .previous = after, .next = *link, .kind = item.kind};
    *link = id;
    if (call.next)
        orr_network_call(network, call.next)->previous = id;
    g_array_append_val(network->calls, call);
    return id;
}

bool orr_network_call_syncs(const OrrNetwork *network, OrrId id)
{
    ORR_EACH_EDGE (edge, network, orr_network_call(network, id)->end_causes)
        if (edge->cause == ORR_CAUSE_SYNC || edge->cause == ORR_CAUSE_POLL)
            return true;
    return false;
}

/* The cost of the call or command that starts at `point`; 0 for any other point. */
static OrrTime cost_from(const OrrNetwork *network, OrrPoint point)
{
    OrrId id = orr_point_id(point);
    if (orr_point_kind(point) == ORR_POINT_COMMAND_START)
        return orr_network_command(network, id)->duration_ns;
    if (orr_point_kind(point) == ORR_POINT_CALL_START && id < network->calls->len)
        return orr_network_call(network, id)->own_ns;
    return 0;
}

void orr_network_settle(OrrNetwork *changed, const OrrNetwork *original)
{
    for (guint i = 1; i < changed->edges->len; i++) {
        OrrEdge *edge = orr_network_edge(changed, i);
        OrrTime before_ns = cost_from(original, edge->from);
        if (orr_point_kind(edge->from) == ORR_POINT_MEETING) {
            edge->lag_ns = orr_network_command(changed, orr_point_id(edge->to))->duration_ns;
        } else if (before_ns > 0) {
            double factor = (double)cost_from(changed, edge->from) / (double)before_ns;
            edge->lag_ns = orr_time_after(
                edge->unexplained_ns, orr_time_scale(edge->lag_ns - edge->unexplained_ns, factor));
        }
    }
}

void orr_network_diagnose(OrrNetwork *network, const char *kind, int64_t count, const char *format,
                          ...)
{
    if (count == 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    OrrNames *names = network->workload->names;
    OrrDiagnostic diagnostic = {.count = count, .kind = orr_names_add(names, kind)};
    diagnostic.message = orr_names_add(names, message);
    g_array_append_val(network->diagnostics, diagnostic);
}
