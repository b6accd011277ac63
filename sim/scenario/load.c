/* Reads each input with its reader, and checks that several make one run. */
#include "sim/scenario/load.h"

#include "sim/scenario/readers.h"
#include "traces/store/store.h"

#include <string.h>

typedef struct {
    OrrRecording recording;
    const OrrLoadOptions *options;
    GPtrArray *paths; /* the file of each process, from 0 */
    bool needs_link;
} Loader;

/* Refuses a file whose commands, those from `first` on, are too many or hold no timed work. */
static bool check_work(const OrrWorkload *workload, OrrId first, bool cut, const char *path,
                       const OrrReader *reader, GError **error)
{
    OrrId last = orr_workload_count(workload, ORR_TABLE_COMMAND);
    if (last > ORR_MAX_COMMANDS)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "%s: past the limit of %d commands. Record fewer steps", path,
                        ORR_MAX_COMMANDS);
    for (OrrId id = first; id <= last; id++)
        if (orr_commands(workload)[id].recorded.start_ns != ORR_NULL)
            return true;
    if (first <= last)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "%s has no device work with usable times: all are zero, missing or out of "
                        "range. Record it again",
                        path);
    if (cut)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "%s is cut short, with no device work before the cut. Let the profiler "
                        "finish writing, then copy it again",
                        path);
    return orr_fail(error, ORR_ERROR_INPUT, "%s has no device work: no kernel, copy or fill. %s",
                    path, reader->how_to_record);
}

/* Refuses the file just read, at `path`, if it repeats a rank or brings too many. */
static bool check_ranks(Loader *loader, const char *path, GError **error)
{
    const OrrWorkload *workload = loader->recording.workload;
    const OrrProcess *processes = orr_processes(workload);
    if (orr_workload_count(workload, ORR_TABLE_PROCESS) > ORR_MAX_RANKS)
        return orr_fail(error, ORR_ERROR_INPUT, "%s: past the limit of %d ranks. Give fewer", path,
                        ORR_MAX_RANKS);
    for (OrrId id = loader->paths->len + 1; id <= orr_workload_count(workload, ORR_TABLE_PROCESS);
         id++) {
        g_ptr_array_add(loader->paths, g_strdup(path));
        for (OrrId other = 1; other < id && processes[id].rank != ORR_NULL32; other++)
            if (processes[other].rank == processes[id].rank)
                return orr_fail(error, ORR_ERROR_INPUT,
                                "%s and %s are both rank %d. Give one file for each rank; to set "
                                "two runs side by side, use `orrery compare`",
                                (const char *)loader->paths->pdata[other - 1], path,
                                processes[id].rank);
    }
    return true;
}

static bool read_checked(Loader *loader, const OrrReader *reader, const OrrReading *reading,
                         GError **error)
{
    OrrWorkload *workload = loader->recording.workload;
    OrrId first = orr_workload_count(workload, ORR_TABLE_COMMAND) + 1;
    bool was_partial = workload->source.partial;
    workload->source.partial = false;
    loader->needs_link = !reader->linked;
    if (!reader->read(reading, &loader->recording, error))
        return false;
    bool cut = workload->source.partial;
    workload->source.partial |= was_partial;
    const char *path = orr_input_path(reading->input);
    return reader->whole_run || (check_work(workload, first, cut, path, reader, error) &&
                                 check_ranks(loader, path, error));
}

/* How a file was given. */
typedef enum {
    ALONE,
    IN_LIST,
    IN_FOLDER, /* which may also hold files that are no recordings */
} Company;

/* Takes `refusal`. In a folder, a file that is no rank's recording is only counted. */
static bool refuse_file(Loader *loader, Company company, GError *refusal, GError **error)
{
    if (company != IN_FOLDER || refusal->code != ORR_ERROR_INPUT) {
        g_propagate_error(error, refusal);
        return false;
    }
    orr_workload_diagnose(loader->recording.workload, ORR_DIAGNOSTIC_SKIPPED_FILE, 1,
                          "a file in the folder was skipped: %s", refusal->message);
    g_error_free(refusal);
    return true;
}

static bool read_input(Loader *loader, OrrInput *input, Company company, GError **error)
{
    OrrReading reading = {input, .strict = loader->options->strict};
    if (!orr_reading_open_database(&reading, error))
        return false;
    g_autoptr(sqlite3) database G_GNUC_UNUSED = reading.database;
    GError *refusal = NULL;
    const OrrReader *reader = orr_reader_find(&reading, &refusal);
    if (reader && (company == ALONE || !reader->whole_run))
        return read_checked(loader, reader, &reading, error);
    if (reader)
        orr_fail(&refusal, ORR_ERROR_INPUT,
                 "%s is %s, and only profilers' recordings, one for each rank, can be combined%s",
                 orr_input_path(input), reader->whole_run,
                 company == IN_LIST ? ". Give it alone" : "");
    return refuse_file(loader, company, refusal, error);
}

static bool read_file(Loader *loader, const char *path, Company company, GError **error)
{
    GError *refusal = NULL;
    g_autoptr(OrrInput) input = orr_input_open(path, loader->options->progress, &refusal);
    return input ? read_input(loader, input, company, error)
                 : refuse_file(loader, company, refusal, error);
}

/* "rank2" before "rank10", in any locale. */
static int in_natural_order(const void *left, const void *right)
{
    static const char digits[] = "0123456789";
    const char *first = *(const char *const *)left;
    const char *second = *(const char *const *)right;
    for (const char *a = first, *b = second; *a || *b;) {
        size_t a_digits = strspn(a, digits);
        size_t b_digits = strspn(b, digits);
        if (a_digits && b_digits && a_digits != b_digits)
            return a_digits < b_digits ? -1 : 1;
        size_t length = a_digits && b_digits ? a_digits : 1;
        int order = strncmp(a, b, length);
        if (order)
            return order;
        a += length;
        b += length;
    }
    return 0;
}

static GPtrArray *list_files(const char *folder, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
    if (!listing) {
        orr_fail(error, ORR_ERROR_IO, "%s", failure->message);
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] != '.' && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, in_natural_order);
    return paths;
}

static bool read_folder(Loader *loader, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = list_files(folder, error);
    if (!paths)
        return false;
    guint processes_before = loader->paths->len;
    for (guint i = 0; i < paths->len; i++)
        if (!read_file(loader, paths->pdata[i], IN_FOLDER, error))
            return false;
    if (loader->paths->len > processes_before)
        return true;

    const OrrWorkload *workload = loader->recording.workload;
    OrrId latest = orr_workload_count(workload, ORR_TABLE_DIAGNOSTIC);
    return orr_fail(error, ORR_ERROR_INPUT,
                    "%s is a folder with no profiler's recording directly in it; %s", folder,
                    paths->len
                        ? orr_workload_text(workload, orr_diagnostics(workload)[latest].message)
                        : "give a file, or a folder of one for each rank");
}

static Loader loader_new(const OrrLoadOptions *options)
{
    return (Loader){
        .recording = {.workload = orr_workload_new(),
                      .sync_records = g_array_new(FALSE, FALSE, sizeof(OrrSyncRecord)),
                      .python_frames = options->python_frames},
        .options = options,
        .paths = g_ptr_array_new_with_free_func(g_free),
    };
}

/* Frees the loader. Returns its workload, linked, if all was read. */
static OrrWorkload *loader_finish(Loader *loader, bool all_read, GError **error)
{
    g_autoptr(OrrWorkload) workload = loader->recording.workload;
    bool linked =
        all_read && (!loader->needs_link || orr_recording_link(&loader->recording, error));
    g_array_unref(loader->recording.sync_records);
    g_ptr_array_unref(loader->paths);
    return linked ? g_steal_pointer(&workload) : NULL;
}

OrrWorkload *orr_load(const char *const *paths, const OrrLoadOptions *options, GError **error)
{
    Loader loader = loader_new(options);
    bool all_read = true;
    for (size_t i = 0; paths[i] && all_read; i++)
        all_read = g_file_test(paths[i], G_FILE_TEST_IS_DIR)
                       ? read_folder(&loader, paths[i], error)
                       : read_file(&loader, paths[i], paths[1] ? IN_LIST : ALONE, error);
    return loader_finish(&loader, all_read, error);
}

OrrWorkload *orr_load_input(OrrInput *input, const OrrLoadOptions *options, GError **error)
{
    Loader loader = loader_new(options);
    return loader_finish(&loader, read_input(&loader, input, ALONE, error), error);
}
