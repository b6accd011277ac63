/* Applies a scenario to a copy of a network. */
#include "sim/replay/whatif/scenario.h"

#include "sim/replay/pace.h"
#include "sim/replay/select.h"
#include "sim/replay/whatif/changes.h"
#include "sim/replay/whatif/timings.h"

#include <string.h>

/* Each picks with `selector` and changes what it picked. */
typedef void Apply(OrrNetwork *network, const OrrChange *change, OrrSelector *selector);

static OrrChangeKind selector_for(OrrCommandKind kind)
{
    switch (kind) {
    case ORR_COMMAND_KERNEL:
    case ORR_COMMAND_SEGMENT:
        return ORR_CHANGE_KERNEL;
    case ORR_COMMAND_COLLECTIVE:
        return ORR_CHANGE_COLLECTIVE;
    default:
        return ORR_CHANGE_COPY;
    }
}

static void scale_command(OrrNetwork *network, OrrId id, double factor)
{
    OrrNetCommand *command = orr_network_command(network, id);
    command->duration_ns = orr_time_scale(command->duration_ns, factor);
}

static void scale_commands(OrrNetwork *network, const OrrChange *change, OrrSelector *selector)
{
    for (OrrId id = 1; id < network->commands->len; id++) {
        const OrrCommand *item = &orr_commands(network->workload)[id];
        if (selector_for(item->kind) == change->kind &&
            orr_selector_picks(selector, item->name,
                               orr_stream_process(network->workload, item->stream)))
            scale_command(network, id, change->factor);
    }
}

static void scale_operators(OrrNetwork *network, const OrrChange *change, OrrSelector *selector)
{
    g_autoptr(OrrCover) cover = orr_selector_cover(selector, network, ORR_REACH_TEAM);
    for (OrrId id = 1; id < network->commands->len; id++)
        if (cover->owners[orr_network_command(network, id)->call])
            scale_command(network, id, change->factor);
}

static OrrPace *pace_of(OrrNetwork *network)
{
    if (!network->pace)
        network->pace = orr_pace_new(network->threads->len - 1);
    return network->pace;
}

/* With a glob, only the API calls of that name. */
static void scale_host(OrrNetwork *network, const OrrChange *change, OrrSelector *selector)
{
    for (OrrId id = 1; change->glob && id < network->calls->len; id++) {
        OrrNetCall *call = orr_network_call(network, id);
        if (orr_selector_picks(selector, orr_network_call_item(network, id)->name,
                               orr_network_call_process(network, id)))
            call->own_ns = orr_time_scale(call->own_ns, change->factor);
    }
    g_autoptr(GArray) always = g_array_new(FALSE, FALSE, sizeof(OrrSpan));
    g_array_append_vals(always, &(OrrSpan){0, ORR_MAX_TIME}, 1);
    for (OrrId id = 1; !change->glob && id < network->threads->len; id++)
        if (orr_selector_picks(selector, 0, orr_threads(network->workload)[id].process))
            orr_pace_scale(pace_of(network), id, always, change->factor);
}

static void scale_scopes(OrrNetwork *network, const OrrChange *change, OrrSelector *selector)
{
    g_autoptr(OrrCover) cover = orr_selector_cover(selector, network, ORR_REACH_TEAM);
    for (OrrId id = 1; id < network->threads->len; id++) {
        GArray *spans = orr_cover_spans(cover, id);
        if (spans)
            orr_pace_scale(pace_of(network), id, spans, change->factor);
    }
}

static void capture_scopes(OrrNetwork *network, const OrrChange *change G_GNUC_UNUSED,
                           OrrSelector *selector)
{
    g_autoptr(OrrCover) cover = orr_selector_cover(selector, network, ORR_REACH_PROCESS);
    pace_of(network);
    orr_capture_scopes(network, cover);
}

void orr_drop_edges(OrrNetwork *network, OrrId call, OrrCause cause)
{
    ORR_EACH_EDGE (edge, network, orr_network_call(network, call)->end_causes)
        if (edge->cause == cause)
            edge->cause = ORR_CAUSE_NONE;
}

/* The glob may also name the call itself, for recordings without scopes. */
static void drop_syncs(OrrNetwork *network, const OrrChange *change, OrrSelector *selector)
{
    g_autoptr(OrrCover) cover = orr_selector_cover(selector, network, ORR_REACH_TEAM);
    selector->picked += strcmp(change->glob, "*") == 0;
    for (OrrId id = 1; id < network->calls->len; id++) {
        if (!orr_network_call_syncs(network, id))
            continue;
        if (cover->owners[id] ||
            orr_selector_picks(selector, orr_network_call_item(network, id)->name,
                               orr_network_call_process(network, id))) {
            orr_drop_edges(network, id, ORR_CAUSE_SYNC);
            orr_drop_edges(network, id, ORR_CAUSE_POLL);
        }
    }
}

static void pin_copies(OrrNetwork *network, const OrrChange *change G_GNUC_UNUSED,
                       OrrSelector *selector G_GNUC_UNUSED)
{
    orr_pin_copies(network);
}

/* In the order of application: a pinned copy can then be scaled, and a graph is not split by a
 * sync that is dropped. */
static const struct {
    OrrChangeKind kind;
    Apply *apply;
    const char *noun; /* what it must pick at least one of */
} stages[] = {
    {ORR_CHANGE_PINNED, pin_copies, NULL},
    {ORR_CHANGE_KERNEL, scale_commands, "kernel"},
    {ORR_CHANGE_COPY, scale_commands, "copy"},
    {ORR_CHANGE_COLLECTIVE, scale_commands, "collective"},
    {ORR_CHANGE_OP, scale_operators, "scope"},
    {ORR_CHANGE_HOST, scale_host, "host call"},
    {ORR_CHANGE_SCOPE, scale_scopes, "scope"},
    {ORR_CHANGE_DROP_SYNC, drop_syncs, "scope or blocking call"},
    {ORR_CHANGE_GRAPH, capture_scopes, "scope"},
};

/* Turns the pace into costs. A graph's launch was priced when it was made. */
static void keep_pace(OrrNetwork *network)
{
    for (OrrId thread = 1; thread < network->threads->len; thread++) {
        OrrTime since_ns = 0;
        for (OrrId id = orr_network_thread(network, thread)->first_call; id;) {
            OrrNetCall *call = orr_network_call(network, id);
            OrrSpan lead = {since_ns, call->recorded.start_ns};
            call->lead_ns =
                orr_time_scale(call->lead_ns, orr_pace_over(network->pace, thread, lead));
            if (id <= orr_workload_count(network->workload, ORR_TABLE_CALL))
                call->own_ns = orr_time_scale(call->own_ns,
                                              orr_pace_over(network->pace, thread, call->recorded));
            /* Waking another thread is host time too. */
            ORR_EACH_EDGE (edge, network, call->kind == ORR_CALL_IDLE ? call->end_causes : 0) {
                if (edge->cause != ORR_CAUSE_HANDOFF)
                    continue;
                OrrSpan waking = {MAX(0, call->recorded.end_ns - edge->lag_ns),
                                  call->recorded.end_ns};
                double factor = orr_pace_over(network->pace, thread, waking);
                edge->lag_ns = orr_time_scale(edge->lag_ns, factor);
                edge->unexplained_ns = orr_time_scale(edge->unexplained_ns, factor);
            }
            since_ns = call->recorded.end_ns;
            id = call->next;
        }
    }
}

OrrNetwork *orr_scenario_apply(const OrrScenario *scenario, const OrrNetwork *network,
                               GError **error)
{
    g_autoptr(OrrNetwork) changed = orr_network_copy(network);
    if (scenario->timings)
        orr_timings_apply(changed, scenario->timings);
    for (size_t stage = 0; stage < G_N_ELEMENTS(stages); stage++) {
        for (guint i = 0; i < scenario->changes->len; i++) {
            const OrrChange *change = &g_array_index(scenario->changes, OrrChange, i);
            if (change->kind != stages[stage].kind)
                continue;
            g_auto(OrrSelector) selector =
                orr_selector(network->workload, change->glob, change->rank);
            stages[stage].apply(changed, change, &selector);
            g_autofree char *flags = orr_change_flags(change);
            if (stages[stage].noun &&
                !orr_selector_check(&selector, flags, stages[stage].noun, error))
                return NULL;
        }
    }
    if (changed->pace)
        keep_pace(changed);
    orr_network_settle(changed, network);
    return g_steal_pointer(&changed);
}
