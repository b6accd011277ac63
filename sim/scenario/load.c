/* Chooses a reader for each input, and checks that several make one run. */
#include "sim/scenario/load.h"

#include "sim/script/script.h"
#include "traces/ferrum/ferrum.h"
#include "traces/kineto/kineto.h"
#include "traces/nsight/nsight.h"
#include "traces/snapshot/snapshot.h"
#include "traces/store/store.h"

#include <string.h>

typedef struct {
    OrrRecording recording;
    const OrrLoadOptions *options;
    GPtrArray *paths; /* the file of each process, from 0 */
    bool needs_link;
} Loader;

/* An input, and its database if it is one. */
typedef struct {
    OrrInput *input;
    sqlite3 *database;
} Opened;

static bool open_database(Opened *opened, GError **error)
{
    if (orr_input_format(opened->input) != ORR_FORMAT_SQLITE)
        return true;
    const char *path = orr_input_plain_path(opened->input, error);
    opened->database = path ? orr_database_open(path, error) : NULL;
    return opened->database;
}

/* NULL for a profiler's recording. The others are whole runs, which cannot be combined. */
static const char *whole_run_kind(const Opened *opened)
{
    if (opened->database)
        return orr_database_is_run(opened->database) ? "a run database" : NULL;
    if (orr_input_format(opened->input) == ORR_FORMAT_SCRIPT)
        return "a workload file";
    return orr_input_format(opened->input) == ORR_FORMAT_SNAPSHOT ? "a memory snapshot" : NULL;
}

/* Fails on the first hazard that a stored run found. */
static bool check_hazards(const OrrWorkload *workload, const char *path, GError **error)
{
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_DIAGNOSTIC); id++) {
        const OrrDiagnostic *diagnostic = &orr_diagnostics(workload)[id];
        const char *kind = orr_workload_text(workload, diagnostic->kind);
        if (orr_diagnostic_severity(kind) == ORR_SEVERITY_ERROR)
            return orr_fail(error, ORR_ERROR_CHECK, "%s: %s: %s", path, kind,
                            orr_workload_text(workload, diagnostic->message));
    }
    return true;
}

static bool read_any(Loader *loader, const Opened *opened, GError **error)
{
    OrrInput *input = opened->input;
    OrrRecording *recording = &loader->recording;
    loader->needs_link = true;
    switch (orr_input_format(input)) {
    case ORR_FORMAT_KINETO:
        return orr_kineto_read(input, recording, error);
    case ORR_FORMAT_FERRUM:
        return orr_ferrum_read(input, recording, error);
    case ORR_FORMAT_SNAPSHOT:
        return orr_snapshot_read(input, recording, error);
    case ORR_FORMAT_SCRIPT:
        loader->needs_link = false;
        return orr_script_run(input, loader->options->strict, recording->workload, error);
    case ORR_FORMAT_SQLITE:
        break;
    }
    if (!orr_database_is_run(opened->database))
        return orr_nsight_read(opened->database, orr_input_path(input), recording, error);
    loader->needs_link = false;
    return orr_store_load(opened->database, orr_input_path(input), recording->workload, error) &&
           (!loader->options->strict ||
            check_hazards(recording->workload, orr_input_path(input), error));
}

static const char *how_to_record(OrrFormat format)
{
    if (format == ORR_FORMAT_KINETO)
        return "Record on a GPU, with ProfilerActivity.CUDA among the activities of "
               "torch.profiler.profile()";
    if (format == ORR_FORMAT_FERRUM)
        return "Record with full profile detail, which adds the vnext.device_native_work lines";
    return "Record a program that uses the GPU, with `nsys profile --trace=cuda,nvtx`";
}

/* Of the commands from `first` on. */
static bool check_work(const OrrWorkload *workload, OrrId first, const OrrInput *input, bool cut,
                       GError **error)
{
    const char *path = orr_input_path(input);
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
                    path, how_to_record(orr_input_format(input)));
}

/* Of the processes that the file at `path` has just added. */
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

static bool read_checked(Loader *loader, const Opened *opened, GError **error)
{
    OrrWorkload *workload = loader->recording.workload;
    OrrId first = orr_workload_count(workload, ORR_TABLE_COMMAND) + 1;
    bool was_partial = workload->source.partial;
    workload->source.partial = false;
    if (!read_any(loader, opened, error))
        return false;
    bool cut = workload->source.partial;
    workload->source.partial |= was_partial;
    return whole_run_kind(opened) || (check_work(workload, first, opened->input, cut, error) &&
                                      check_ranks(loader, orr_input_path(opened->input), error));
}

typedef enum {
    ALONE,
    IN_LIST,
    IN_FOLDER, /* where other files may lie about */
} Company;

static bool skip_file(Loader *loader, const char *reason)
{
    orr_workload_diagnose(loader->recording.workload, ORR_DIAGNOSTIC_SKIPPED_FILE, 1,
                          "a file in the folder was skipped: %s", reason);
    return true;
}

static bool read_input(Loader *loader, OrrInput *input, Company company, GError **error)
{
    Opened opened = {input, NULL};
    if (!open_database(&opened, error))
        return false;
    g_autoptr(sqlite3) database G_GNUC_UNUSED = opened.database;
    if (company == ALONE || !whole_run_kind(&opened))
        return read_checked(loader, &opened, error);

    g_autofree char *reason = g_strdup_printf(
        "%s is %s, and only profilers' recordings, one for each rank, can be combined",
        orr_input_path(input), whole_run_kind(&opened));
    return company == IN_FOLDER ? skip_file(loader, reason)
                                : orr_fail(error, ORR_ERROR_INPUT, "%s. Give it alone", reason);
}

static bool read_file(Loader *loader, const char *path, Company company, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    g_autoptr(OrrInput) input = orr_input_open(path, loader->options->progress, &refusal);
    if (input)
        return read_input(loader, input, company, error);
    if (company == IN_FOLDER && refusal->code == ORR_ERROR_INPUT)
        return skip_file(loader, refusal->message);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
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

/* Gives up the loader's workload if all was read, and frees the rest. */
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
