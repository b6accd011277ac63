/* Chooses between reading and replaying, and reads a stored run's what-ifs back from its flags. */
#include "sim/cli/source.h"

#include "sim/scenario/readers.h"
#include "traces/queries/query.h"
#include "traces/store/schema.h"

/* Sets `database` if `path` is a run database. What else it may be is for the replay to say. */
static bool open_stored(OrrCliSource *source, const char *path, GError **error)
{
    /* A pipe could not be read a second time. */
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        source->input = orr_input_open(path, NULL, NULL);
    OrrReading reading = {.input = source->input};
    if (source->input && !orr_reading_open_database(&reading, error))
        return false;
    g_autoptr(sqlite3) database = reading.database;
    if (!database || !orr_database_is_run(database))
        return true;
    int version = orr_database_version(database, path, error);
    if (version == ORR_FORMAT_VERSION) {
        source->path = orr_input_plain_path(source->input, NULL);
        source->database = g_steal_pointer(&database);
    } else if (version) {
        source->database = orr_schema_upgraded_copy(database, version, path, error);
    }
    return source->database;
}

static bool has_whatif(const OrrCliFlags *flags)
{
    for (const GOptionEntry *entry = flags->whatif_entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_NONE ? *(gboolean *)entry->arg_data
                                            : *(void **)entry->arg_data != NULL)
            return true;
    return false;
}

static bool wants_other_steps(sqlite3 *stored, const OrrCliFlags *flags)
{
    /* The library stores its commands before their steps are known. */
    return flags->step ||
           (flags->steps && !orr_database_integer(stored, "SELECT count(step_id) FROM command"));
}

/* The what-ifs that the stored run was made with, as flags; NULL if none. The caller frees it. */
static char *stored_scenario(const OrrCliSource *source)
{
    return source->database ? orr_database_text(source->database, "SELECT scenario FROM run")
                            : NULL;
}

static void mention_dropped(const OrrCliSource *source, const char *path)
{
    g_autofree char *scenario = stored_scenario(source);
    if (scenario)
        orr_cli_warn("%s is replayed without its own what-ifs: %s", path, scenario);
}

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

static bool read_durations(sqlite3 *database, OrrDag *dag)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    sqlite3_prepare_v2(database,
                       "SELECT end_ns - start_ns - coalesce(peer_wait_ns, 0) FROM command_row "
                       "ORDER BY id",
                       -1, &rows, NULL);
    OrrId id = 1;
    for (; id < dag->commands->len && sqlite3_step(rows) == SQLITE_ROW; id++) {
        OrrTime duration_ns = sqlite3_column_int64(rows, 0);
        orr_dag_command(dag, id)->duration_ns = CLAMP(duration_ns, 0, ORR_MAX_TIME);
    }
    return id == dag->commands->len;
}

static bool refuse(const char *path, GError **error)
{
    orr_fail(error, ORR_ERROR_INPUT, "%s is damaged: its what-ifs cannot be read; replay it again",
             path);
    return false;
}

/* The run that --timings named may be gone or changed, but the durations that it gave are here. */
static bool take_stored_durations(OrrCliRun *run, sqlite3 *database, const char *path,
                                  const char *scenario, GError **error)
{
    OrrDag *before = run->result->replay->dag;
    g_autoptr(OrrDag) dag = orr_dag_copy(before);
    if (!read_durations(database, dag))
        return refuse(path, error);
    dag->host_scale = g_steal_pointer(&before->host_scale);
    orr_dag_settle(dag, before);
    g_clear_pointer(&run->result, orr_result_free);
    orr_replay_free(run->changed);
    run->changed = orr_replay_dag(run->baseline, g_steal_pointer(&dag), error);
    if (run->changed)
        run->result = orr_result_new(run->changed, &(OrrMemoryOptions){0}, scenario, error);
    return run->result;
}

/* Of `flags`, only those that are no what-ifs count. */
static bool replay_as_stored(OrrCliSource *source, const char *path, const OrrCliFlags *flags,
                             GError **error)
{
    g_auto(OrrCliFlags) own;
    orr_cli_flags_init(&own);
    own.step = g_strdup(flags->step);
    own.steps = g_strdup(flags->steps);
    own.python_frames = flags->python_frames;
    own.strict = flags->strict;

    g_autofree char *scenario = stored_scenario(source);
    if (scenario && !parse_scenario(scenario, &own))
        return refuse(path, error);
    g_autofree char *timings = g_steal_pointer(&own.timings);
    source->run = orr_cli_run_new((const char *[]){path, NULL}, &own, error);
    return source->run && (!timings || take_stored_durations(source->run, source->database, path,
                                                             scenario, error));
}

static bool replay_anew(OrrCliSource *source, const char *const *paths, const OrrCliFlags *flags,
                        GError **error)
{
    mention_dropped(source, paths[0]);
    source->run = orr_cli_run_new(paths, flags, error);
    return source->run;
}

/* Puts the replay into a database in memory, in place of any stored one. */
static bool store_run(OrrCliSource *source, const OrrCliFlags *flags, GError **error)
{
    sqlite3_close(g_steal_pointer(&source->database));
    g_clear_pointer(&source->input, orr_input_close);
    source->path = NULL;
    source->store = orr_store_new(NULL, ORR_STORE_WHOLE, source->run->workload->names, NULL);
    orr_result_publish(source->run->result, orr_store_sink(source->store));
    if (orr_store_finish(source->store, error))
        source->database = orr_store_flush(source->store, error);
    /* A replay has only the steps that are in range. */
    return source->database && (!flags->steps || orr_query_narrow(source->database, 0, 0, error));
}

static bool narrow_stored(OrrCliSource *source, const char *range, GError **error)
{
    OrrStepOptions steps = {0};
    return !range || (orr_step_options_parse_range(&steps, range, error) &&
                      orr_query_narrow(source->database, steps.first, steps.end, error));
}

OrrCliSource *orr_cli_source_open(const char *const *paths, const OrrCliFlags *flags,
                                  GError **error)
{
    g_autoptr(OrrCliSource) source = g_new0(OrrCliSource, 1);
    if (!paths[1] && !open_stored(source, paths[0], error))
        return NULL;
    bool ready;
    if (!source->database || has_whatif(flags))
        ready = replay_anew(source, paths, flags, error) && store_run(source, flags, error);
    else if (wants_other_steps(source->database, flags))
        ready = replay_as_stored(source, paths[0], flags, error) && store_run(source, flags, error);
    else
        ready = narrow_stored(source, flags->steps, error);
    return ready ? g_steal_pointer(&source) : NULL;
}

OrrCliSource *orr_cli_source_anew(const char *const *paths, const OrrCliFlags *flags,
                                  GError **error)
{
    g_autoptr(OrrCliSource) source = g_new0(OrrCliSource, 1);
    bool ready = (paths[1] || open_stored(source, paths[0], error)) &&
                 replay_anew(source, paths, flags, error);
    return ready ? g_steal_pointer(&source) : NULL;
}

OrrCliSource *orr_cli_source_as_stored(const char *path, const OrrCliFlags *flags, GError **error)
{
    g_autoptr(OrrCliSource) source = g_new0(OrrCliSource, 1);
    bool ready = open_stored(source, path, error) && replay_as_stored(source, path, flags, error);
    return ready ? g_steal_pointer(&source) : NULL;
}

bool orr_cli_source_fill(OrrCliSource *source, const OrrCliFlags *flags, GError **error)
{
    return (source->database && !flags->step && !flags->steps) || store_run(source, flags, error);
}

void orr_cli_source_free(OrrCliSource *source)
{
    if (!source)
        return;
    if (!source->store)
        sqlite3_close(source->database);
    orr_store_free(source->store);
    orr_cli_run_free(source->run);
    g_clear_pointer(&source->input, orr_input_close);
    g_free(source);
}
