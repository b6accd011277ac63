/* Chooses between reading and replaying. */
#include "sim/cli/source.h"

#include "traces/queries/query.h"

/* Sets `database` if `path` is a run database. What else it may be is for the replay to say. */
static bool open_stored(OrrCliSource *source, const char *path, GError **error)
{
    /* A pipe could not be read a second time. */
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        source->input = orr_input_open(path, NULL, NULL);
    if (!source->input || orr_input_format(source->input) != ORR_FORMAT_SQLITE)
        return true;
    const char *plain = orr_input_plain_path(source->input, error);
    g_autoptr(sqlite3) database = plain ? orr_database_open(plain, error) : NULL;
    if (!database || !orr_database_is_run(database))
        return database;
    source->path = plain;
    source->database = g_steal_pointer(&database);
    return orr_database_check_run(source->database, path, error);
}

static bool has_whatif(const OrrCliFlags *flags)
{
    for (const GOptionEntry *entry = flags->whatif_entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_NONE ? *(gboolean *)entry->arg_data
                                            : *(void **)entry->arg_data != NULL)
            return true;
    return false;
}

static bool wants_replay(sqlite3 *stored, const OrrCliFlags *flags)
{
    /* The library stores its commands before their steps are known. */
    return flags->step || has_whatif(flags) ||
           (flags->steps && !orr_database_integer(stored, "SELECT count(step_id) FROM command"));
}

static void close_stored(OrrCliSource *source)
{
    sqlite3_close(g_steal_pointer(&source->database));
    g_clear_pointer(&source->input, orr_input_close);
    source->path = NULL;
}

static bool store_run(OrrCliSource *source, GError **error)
{
    source->store = orr_store_new(NULL, ORR_STORE_WHOLE, source->run->workload->names, NULL);
    orr_result_publish(source->run->result, orr_store_sink(source->store));
    if (orr_store_finish(source->store, error))
        source->database = orr_store_flush(source->store, error);
    return source->database;
}

static bool replay(OrrCliSource *source, const char *const *paths, const OrrCliFlags *flags,
                   GError **error)
{
    if (source->database &&
        orr_database_integer(source->database, "SELECT scenario <> '' FROM run"))
        orr_cli_warn("%s is replayed with these flags in place of its own what-ifs", paths[0]);
    close_stored(source);
    source->run = orr_cli_run_new(paths, flags, error);
    return source->run && store_run(source, error);
}

OrrCliSource *orr_cli_source_open(const char *const *paths, const OrrCliFlags *flags,
                                  GError **error)
{
    g_autoptr(OrrCliSource) source = g_new0(OrrCliSource, 1);
    if (!paths[1] && !open_stored(source, paths[0], error))
        return NULL;
    OrrStepOptions steps = {0}; /* all, for a replay: it keeps only those in range */
    if (!source->database || wants_replay(source->database, flags)) {
        if (!replay(source, paths, flags, error))
            return NULL;
    } else if (flags->steps && !orr_step_options_parse_range(&steps, flags->steps, error)) {
        return NULL;
    }
    if (flags->steps && !orr_query_narrow(source->database, steps.first, steps.end, error))
        return NULL;
    return g_steal_pointer(&source);
}

OrrCliSource *orr_cli_source_open_stored(const char *path, GError **error)
{
    g_autoptr(OrrCliSource) source = g_new0(OrrCliSource, 1);
    return open_stored(source, path, error) ? g_steal_pointer(&source) : NULL;
}

bool orr_cli_source_fill(OrrCliSource *source, const OrrCliFlags *flags, GError **error)
{
    if (source->database && !flags->step && !flags->steps)
        return true;
    close_stored(source);
    return store_run(source, error) &&
           (!flags->steps || orr_query_narrow(source->database, 0, 0, error));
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
