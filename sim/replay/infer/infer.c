/* Runs the rules in order. */
#include "sim/replay/infer/infer.h"

#include "sim/replay/infer/crowding.h"
#include "sim/replay/infer/engines.h"
#include "sim/replay/infer/events.h"
#include "sim/replay/infer/fit.h"
#include "sim/replay/infer/layout.h"
#include "sim/replay/infer/order.h"
#include "sim/replay/infer/queue.h"
#include "sim/replay/infer/ranks.h"
#include "sim/replay/infer/spins.h"
#include "sim/replay/infer/stated.h"
#include "sim/replay/infer/syncs.h"
#include "sim/replay/infer/threads.h"

#include <string.h>

static void (*const rules_by_call[])(OrrInference *inference, OrrId call) = {
    [ORR_CALL_OTHER] = orr_infer_unannounced_sync,
    [ORR_CALL_LAUNCH] = orr_infer_unannounced_sync,
    [ORR_CALL_GRAPH_LAUNCH] = orr_infer_unannounced_sync,
    [ORR_CALL_COPY] = orr_infer_blocking_copy,
    [ORR_CALL_COPY_ASYNC] = orr_infer_blocking_copy,
    [ORR_CALL_FILL] = orr_infer_unannounced_sync,
    [ORR_CALL_EVENT_RECORD] = orr_infer_event_record,
    [ORR_CALL_STREAM_WAIT] = orr_infer_stream_wait,
    [ORR_CALL_EVENT_SYNC] = orr_infer_event_sync,
    [ORR_CALL_STREAM_SYNC] = orr_infer_stream_sync,
    [ORR_CALL_DEVICE_SYNC] = orr_infer_device_sync,
    [ORR_CALL_QUERY] = orr_infer_polling,
    [ORR_CALL_ALLOC] = orr_infer_unannounced_sync,
    [ORR_CALL_FREE] = orr_infer_device_sync,
    [ORR_CALL_IDLE] = NULL,
};

static void note_launch(OrrTeamState *team, OrrId stream)
{
    size_t place = 0;
    while (place + 1 < ORR_RECENT_STREAMS && team->recent[place] != stream)
        place++;
    memmove(team->recent + 1, team->recent, place * sizeof *team->recent);
    team->recent[0] = stream;
    team->fresh_records = 0;
}

static void sweep_calls(OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    g_autofree OrrId *issued = g_new0(OrrId, dag->calls->len); /* by call: its first command */
    g_autofree OrrId *next_issued = g_new(OrrId, dag->commands->len);
    for (OrrId id = dag->commands->len - 1; id > 0; id--) {
        next_issued[id] = issued[inference->issues[id]];
        issued[inference->issues[id]] = id;
    }

    for (OrrId id = 1; id < dag->first_commands->len; id++)
        inference->streams[id].order =
            (OrrStreamOrder){.device = &orr_infer_device_of(inference, id)->order,
                             .kind = orr_streams(inference->workload)[id].kind};
    for (OrrId id = 0; id <= orr_workload_count(inference->workload, ORR_TABLE_CALL); id++) {
        OrrId first = inference->launched[id];
        if (first)
            note_launch(orr_infer_team(inference, id), orr_infer_stream_of(inference, first));
        for (OrrId command = issued[id]; command; command = next_issued[command])
            orr_infer_enqueue(inference, command);
        if (id == 0 || orr_dag_call(dag, id)->passive)
            continue;
        /* The queries of a thread that launches nothing are a watchdog's. */
        OrrCallKind kind = orr_dag_call(dag, id)->kind;
        bool launches = orr_dag_thread(dag, orr_calls(inference->workload)[id].thread)->launches;
        if (rules_by_call[kind] && (kind != ORR_CALL_QUERY || (launches && !first)))
            rules_by_call[kind](inference, id);
    }
}

static void apply_rules(OrrInference *inference)
{
    orr_infer_match_collectives(inference);
    orr_infer_lay_out(inference);
    orr_infer_meetings(inference);
    orr_infer_launches(inference);
    orr_infer_handoffs(inference);
    inference->events = orr_event_book_new(inference);
    sweep_calls(inference);
    orr_infer_rehome_edges(inference);
    orr_infer_blocking_launches(inference);
    orr_infer_late_starts(inference);
    orr_infer_engines(inference);
    orr_infer_crowding(inference);
    orr_infer_spins(inference);
    orr_infer_launch_queue(inference);
    orr_infer_fit(inference);
    orr_infer_free_engines(inference);
}

static void take_stated(OrrInference *inference)
{
    orr_infer_stated_costs(inference);
    orr_infer_stated_meetings(inference);
    orr_infer_lay_out(inference);
    orr_infer_meetings(inference);
    orr_infer_stated_dependencies(inference);
    orr_infer_fit(inference);
    orr_infer_drop_stated_turns(inference->dag);
}

static OrrDag *build(const OrrWorkload *workload, bool strict)
{
    OrrDag *dag = orr_dag_new(workload);
    g_autofree OrrTime *device_shifts_ns = g_new0(OrrTime, workload->tables[ORR_TABLE_DEVICE]->len);
    g_autofree OrrId *issues = g_new0(OrrId, dag->commands->len);
    g_autofree OrrId *launched = g_new0(OrrId, dag->calls->len);
    g_autofree OrrId *next_launched = g_new0(OrrId, dag->commands->len);
    g_autofree OrrSortKey *ends = g_new(OrrSortKey, dag->commands->len);
    g_autofree OrrStreamState *streams = g_new0(OrrStreamState, dag->first_commands->len);
    g_autofree OrrDeviceState *devices =
        g_new0(OrrDeviceState, workload->tables[ORR_TABLE_DEVICE]->len);
    g_autofree OrrTeamState *teams = g_new0(OrrTeamState, dag->threads->len);
    OrrInference inference = {.workload = workload,
                              .dag = dag,
                              .strict = strict,
                              .device_shifts_ns = device_shifts_ns,
                              .issues = issues,
                              .launched = launched,
                              .next_launched = next_launched,
                              .ends = ends,
                              .streams = streams,
                              .devices = devices,
                              .teams = teams};

    g_autofree OrrTime *bases_ns = orr_workload_bases_ns(workload);
    memcpy(dag->host_shifts_ns->data, bases_ns, dag->host_shifts_ns->len * sizeof(OrrTime));
    if (workload->source.simulated)
        take_stated(&inference);
    else
        apply_rules(&inference);

    orr_event_book_free(inference.events);
    g_free(inference.meetings_ns);
    return dag;
}

OrrDag *orr_infer(const OrrWorkload *workload, OrrTimeline **out_timeline)
{
    OrrDag *dag = build(workload, false);
    *out_timeline = orr_simulate(dag);
    if (*out_timeline)
        return dag;

    orr_dag_free(dag);
    dag = build(workload, true);
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_SIMULTANEOUS, 1,
                     "events at one instant seem to wait for each other, so waits that took "
                     "no time are left out");
    *out_timeline = orr_simulate(dag);
    return dag;
}
