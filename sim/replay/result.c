/* Works out a replay's steps, critical path, memory and headline. */
#include "sim/replay/result.h"

#include "sim/replay/path.h"

/* On the recording's own clocks, with no correction. */
static OrrTime recorded_device_span_ns(const OrrWorkload *workload)
{
    g_autofree OrrTime *bases_ns = orr_workload_bases_ns(workload);
    OrrSpan whole = {INT64_MAX, ORR_NULL};
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++) {
        const OrrCommand *command = &orr_commands(workload)[id];
        OrrTime base_ns = bases_ns[orr_stream_process(workload, command->stream)];
        if (command->recorded.start_ns != ORR_NULL)
            whole = (OrrSpan){MIN(whole.start_ns, command->recorded.start_ns + base_ns),
                              MAX(whole.end_ns, command->recorded.end_ns + base_ns)};
    }
    return whole.end_ns == ORR_NULL ? ORR_NULL : orr_span_ns(whole);
}

static void measure_steps(OrrResult *result)
{
    const OrrReplay *replay = result->replay;
    const OrrReplay *baseline = replay->baseline;
    result->steps = orr_steps_measure(replay->steps, replay->dag, replay->timeline,
                                      result->time_map, result->path);
    g_autofree OrrTime *before_ns =
        orr_steps_periods_ns(replay->steps, baseline->dag, baseline->timeline);
    for (OrrId i = 1; i < replay->steps->marks->len; i++) {
        OrrId row = orr_steps_mark(replay->steps, i)->row;
        if (row)
            g_array_index(result->steps, OrrStep, row - 1).recorded_period_ns = before_ns[i];
    }
}

static void gather_diagnostics(OrrResult *result)
{
    OrrNames *names = result->replay->workload->names;
    result->diagnostics = g_array_copy(result->replay->dag->diagnostics);
    size_t count = 0;
    const OrrMemoryDiagnostic *found = orr_memory_diagnostics(result->memory, &count);
    for (size_t i = 0; i < count; i++) {
        const char *kind = orr_diagnostic_word(found[i].kind);
        OrrDiagnostic diagnostic = {found[i].count, orr_names_add(names, kind), 0};
        diagnostic.message = orr_names_add(names, found[i].message);
        g_array_append_val(result->diagnostics, diagnostic);
    }
}

OrrResult *orr_result_new(const OrrReplay *replay, const OrrScenario *scenario, GError **error)
{
    g_autoptr(OrrScenario) none = orr_scenario_new();
    scenario = scenario ? scenario : none;
    OrrMemoryOptions memory = orr_scenario_memory(scenario);
    const OrrWorkload *workload = replay->workload;
    g_autoptr(OrrResult) result = g_new(OrrResult, 1);
    *result =
        (OrrResult){.replay = replay, .time_map = orr_time_map_new(replay->dag, replay->timeline)};
    result->path =
        orr_critical_path(replay->dag, replay->timeline, replay->steps, result->time_map);
    for (guint i = 0; i < result->path->len; i++) {
        const OrrLink *link = &g_array_index(result->path, OrrLink, i);
        result->path_ns[link->cause] += orr_span_ns(link->span);
    }
    measure_steps(result);
    /* Only now, when the scratch arrays of the above are gone: this is the program's peak. */
    result->memory = orr_memory_replay(workload, &memory, error);
    if (!result->memory)
        return NULL;
    gather_diagnostics(result);
    result->what_ifs = orr_scenario_rows(scenario, workload->names);
    g_autofree char *given = orr_scenario_flags(scenario);
    g_autofree char *flags = g_utf8_make_valid(given, -1);

    bool works = replay->timeline->last_command != 0;
    OrrTime span_ns = works ? orr_span_ns(replay->timeline->device_span) : ORR_NULL;
    result->run = (OrrRunRow){
        .item = workload->source,
        .scenario = orr_names_add(workload->names, *flags ? flags : NULL),
        .device_span_ns = span_ns,
        .recorded_device_span_ns = recorded_device_span_ns(workload),
        .critical_path_ns = span_ns,
        .unexplained_ns = works ? result->path_ns[ORR_CAUSE_UNEXPLAINED] : ORR_NULL,
        .period_ns = replay->period_ns,
        .recorded_period_ns = replay->baseline->period_ns,
    };
    result->run.item.step_glob = replay->steps->glob;
    return g_steal_pointer(&result);
}

void orr_result_free(OrrResult *result)
{
    if (!result)
        return;
    orr_time_map_free(result->time_map);
    orr_memory_replay_free(result->memory);
    g_array_unref(result->steps);
    g_array_unref(result->path);
    g_clear_pointer(&result->diagnostics, g_array_unref);
    g_clear_pointer(&result->what_ifs, g_array_unref);
    g_free(result);
}

OrrId orr_result_diagnostic_count(const OrrResult *result)
{
    return orr_workload_count(result->replay->workload, ORR_TABLE_DIAGNOSTIC) +
           result->diagnostics->len;
}

const OrrDiagnostic *orr_result_diagnostic(const OrrResult *result, OrrId id)
{
    const OrrWorkload *workload = result->replay->workload;
    OrrId own = orr_workload_count(workload, ORR_TABLE_DIAGNOSTIC);
    return id <= own ? &orr_diagnostics(workload)[id]
                     : &g_array_index(result->diagnostics, OrrDiagnostic, id - own - 1);
}
