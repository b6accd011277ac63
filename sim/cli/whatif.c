/* From flags to a finished replay. */
#include "sim/cli/whatif.h"

#include "model/base/text.h"
#include "sim/cli/source.h"

#include <string.h>

void orr_cli_flags_init(OrrCliFlags *flags)
{
    *flags = (OrrCliFlags){
        .input_entries =
            {
                {"step", 0, 0, G_OPTION_ARG_FILENAME, &flags->step,
                 "Take the scopes with this name as steps", "GLOB"},
                {"steps", 0, 0, G_OPTION_ARG_FILENAME, &flags->steps,
                 "Only steps A up to B, counting from 0", "A:B"},
                {"python-frames", 0, 0, G_OPTION_ARG_NONE, &flags->python_frames,
                 "Keep a trace's Python frames as scopes", NULL},
                {"strict", 0, 0, G_OPTION_ARG_NONE, &flags->strict,
                 "Fail on a race, leak or deadlock", NULL},
            },
        .whatif_entries =
            {
                {"scale", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->scales,
                 "Multiply the time of kernel, copy, collective, host, scope or op",
                 "WHAT[:GLOB][@RANK]=FACTOR"},
                {"graph", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->graphs,
                 "Replay the work of these scopes as a captured graph", "GLOB"},
                {"drop-sync", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->drop_syncs,
                 "Stop waiting for the device in these scopes or calls", "GLOB"},
                {"pinned", 0, 0, G_OPTION_ARG_NONE, &flags->pinned, "Make pageable copies pinned",
                 NULL},
                {"timings", 0, 0, G_OPTION_ARG_FILENAME, &flags->timings,
                 "Take durations from another run where work matches", "RUN.db"},
                {"memory", 0, 0, G_OPTION_ARG_FILENAME, &flags->memory,
                 "Give each device this much memory", "SIZE"},
                {"max-split-size", 0, 0, G_OPTION_ARG_FILENAME, &flags->max_split_size,
                 "Set the caching allocator's max_split_size_mb", "SIZE"},
            },
    };
}

void orr_cli_flags_clear(OrrCliFlags *flags)
{
    g_free(flags->step);
    g_free(flags->steps);
    g_strfreev(flags->scales);
    g_strfreev(flags->graphs);
    g_strfreev(flags->drop_syncs);
    g_free(flags->timings);
    g_free(flags->memory);
    g_free(flags->max_split_size);
}

OrrLoadOptions orr_cli_flags_load_options(const OrrCliFlags *flags)
{
    return (OrrLoadOptions){.python_frames = flags->python_frames, .strict = flags->strict};
}

/* What the flags mean. */
typedef struct {
    OrrStepOptions steps;
    OrrScenario *scenario;
    OrrMemoryOptions memory;
} Request;

static void request_clear(Request *request)
{
    orr_scenario_free(request->scenario);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool parse_size(const char *flag, const char *text, int64_t *out_bytes, GError **error)
{
    return !text || (orr_parse_size(text, out_bytes) && *out_bytes > 0) ||
           orr_fail(error, ORR_ERROR_USAGE, "%s %s: write a size above 0, such as 24GiB or 512MiB",
                    flag, text);
}

static bool parse_request(const OrrCliFlags *flags, Request *request, GError **error)
{
    *request = (Request){.steps.glob = flags->step, .scenario = orr_scenario_new()};
    for (char **text = flags->scales; text && *text; text++)
        if (!orr_scenario_add_scale(request->scenario, *text, error))
            return false;
    for (char **glob = flags->graphs; glob && *glob; glob++)
        orr_scenario_add(request->scenario, ORR_CHANGE_GRAPH, *glob, 1);
    for (char **glob = flags->drop_syncs; glob && *glob; glob++)
        orr_scenario_add(request->scenario, ORR_CHANGE_DROP_SYNC, *glob, 1);
    if (flags->pinned)
        orr_scenario_add(request->scenario, ORR_CHANGE_PINNED, NULL, 1);
    return (!flags->steps || orr_step_options_parse_range(&request->steps, flags->steps, error)) &&
           parse_size("--memory", flags->memory, &request->memory.capacity_bytes, error) &&
           parse_size("--max-split-size", flags->max_split_size, &request->memory.max_split_bytes,
                      error);
}

static char *describe(const OrrCliFlags *flags, const OrrScenario *scenario)
{
    const struct {
        const char *flag;
        const char *argument;
    } others[] = {{"--timings", flags->timings},
                  {"--memory", flags->memory},
                  {"--max-split-size", flags->max_split_size}};
    g_autofree char *changes = orr_scenario_flags(scenario);
    g_autoptr(GString) text = g_string_new(changes);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (!others[i].argument)
            continue;
        g_autofree char *word = orr_shell_word(others[i].argument);
        g_string_append_printf(text, "%s%s %s", text->len ? " " : "", others[i].flag, word);
    }
    return g_utf8_make_valid(text->str, -1);
}

static bool change(OrrCliRun *run, const OrrCliFlags *flags, OrrScenario *scenario, GError **error)
{
    g_autoptr(OrrCliSource) timings = NULL;
    if (flags->timings) {
        timings = orr_cli_source_as_stored(flags->timings, &(OrrCliFlags){0}, error);
        if (!timings)
            return false;
        scenario->timings = timings->run->result->replay->dag;
    }
    if (!timings && scenario->changes->len == 0)
        return true;
    run->changed = orr_replay_change(run->baseline, scenario, error);
    return run->changed != NULL;
}

OrrCliRun *orr_cli_run_of(OrrWorkload *workload, const OrrCliFlags *flags, GError **error)
{
    g_autoptr(OrrCliRun) run = g_new0(OrrCliRun, 1);
    run->workload = workload;
    g_auto(Request) request = {0};
    if (!parse_request(flags, &request, error))
        return NULL;
    run->baseline = orr_replay_new(workload, &request.steps, error);
    if (!run->baseline || !change(run, flags, request.scenario, error))
        return NULL;
    g_autofree char *text = describe(flags, request.scenario);
    run->result =
        orr_result_new(run->changed ? run->changed : run->baseline, &request.memory, text, error);
    if (!run->result)
        return NULL;

    const GArray *diagnostics = run->result->replay->dag->diagnostics;
    for (guint i = 0; i < diagnostics->len; i++) {
        const OrrDiagnostic *found = &g_array_index(diagnostics, OrrDiagnostic, i);
        orr_cli_warn("%s (%s): %s", orr_workload_text(workload, found->kind),
                     orr_count(found->count).text, orr_workload_text(workload, found->message));
    }
    return g_steal_pointer(&run);
}

OrrCliRun *orr_cli_run_new(const char *const *paths, const OrrCliFlags *flags, GError **error)
{
    g_auto(Request) request = {0}; /* a mistyped flag is refused before a long import */
    if (!parse_request(flags, &request, error))
        return NULL;
    OrrWorkload *workload = orr_cli_load(paths, orr_cli_flags_load_options(flags), error);
    return workload ? orr_cli_run_of(workload, flags, error) : NULL;
}

void orr_cli_run_free(OrrCliRun *run)
{
    if (!run)
        return;
    orr_result_free(run->result);
    orr_replay_free(run->changed);
    orr_replay_free(run->baseline);
    orr_workload_free(run->workload);
    g_free(run);
}
