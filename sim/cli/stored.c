/* Reads a run database's what-ifs back from the flags that it keeps. */
#include "sim/cli/stored.h"

static bool parse_scenario(const char *scenario, OrrCliFlags *flags)
{
    g_autofree char *line = g_strconcat("orrery ", scenario, NULL);
    g_auto(GStrv) words = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, flags->whatif_entries, NULL);
    return g_shell_parse_argv(line, NULL, &words, NULL) &&
           g_option_context_parse_strv(context, &words, NULL) && !words[1];
}

static bool read_durations(sqlite3 *database, OrrNetwork *network)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    sqlite3_prepare_v2(database,
                       "SELECT end_ns - start_ns - coalesce(peer_wait_ns, 0) FROM command_row "
                       "ORDER BY id",
                       -1, &rows, NULL);
    OrrId id = 1;
    for (; id < network->commands->len && sqlite3_step(rows) == SQLITE_ROW; id++) {
        OrrTime duration_ns = sqlite3_column_int64(rows, 0);
        orr_network_command(network, id)->duration_ns = CLAMP(duration_ns, 0, ORR_MAX_TIME);
    }
    return id == network->commands->len;
}

static bool refuse(const char *path, GError **error)
{
    return orr_fail(error, ORR_ERROR_INPUT,
                    "%s is damaged: its what-ifs cannot be read; replay it again", path);
}

/* The run that --timings named may be gone or changed, but the durations that it gave are here. */
static bool take_stored_durations(OrrCliRun *run, sqlite3 *database, const char *path,
                                  const char *scenario, GError **error)
{
    OrrNetwork *before = run->result->replay->network;
    g_autoptr(OrrNetwork) network = orr_network_copy(before);
    if (!read_durations(database, network))
        return refuse(path, error);
    network->pace = g_steal_pointer(&before->pace);
    orr_network_settle(network, before);
    g_clear_pointer(&run->result, orr_result_free);
    orr_replay_free(run->changed);
    run->changed = orr_replay_network(run->baseline, g_steal_pointer(&network), error);
    if (run->changed)
        run->result = orr_result_new(run->changed, &(OrrMemoryOptions){0}, scenario, error);
    return run->result;
}

OrrCliSource *orr_cli_source_as_stored(const char *path, const OrrCliFlags *flags, GError **error)
{
    g_auto(OrrCliFlags) own;
    orr_cli_flags_init(&own);
    own.step = g_strdup(flags->step);
    own.steps = g_strdup(flags->steps);
    own.python_frames = flags->python_frames;
    own.strict = flags->strict;

    g_autoptr(OrrCliSource) source = orr_cli_source_open_stored(path, error);
    if (!source)
        return NULL;
    g_autofree char *scenario =
        source->database ? orr_database_text(source->database, "SELECT scenario FROM run") : NULL;
    if (scenario && !parse_scenario(scenario, &own)) {
        refuse(path, error);
        return NULL;
    }
    g_autofree char *timings = g_steal_pointer(&own.timings);
    source->run = orr_cli_run_new((const char *[]){path, NULL}, &own, error);
    if (!source->run ||
        (timings && !take_stored_durations(source->run, source->database, path, scenario, error)))
        return NULL;
    return g_steal_pointer(&source);
}
