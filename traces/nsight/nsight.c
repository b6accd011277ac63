/* Reads an export stage by stage: finds its processes, and in the end puts its times in range. */
#include "traces/nsight/nsight.h"

#include "model/base/sort.h"
#include "traces/nsight/reader.h"

static void keep_string(void *data, const OrrNsightRow *row)
{
    OrrNsightReader *reader = data;
    if (row->text && row->id >= 0 && row->id <= UINT32_MAX)
        g_hash_table_insert(reader->strings, GUINT_TO_POINTER(row->id),
                            g_string_chunk_insert(reader->texts, row->text));
}

typedef struct {
    int64_t rows;
    GHashTable *seen;
    GArray *pids; /* OrrSortKey */
} Census;

static void note_pid(void *data, const OrrNsightRow *row)
{
    Census *census = data;
    int64_t pid = orr_nsight_pid(row);
    census->rows++;
    if (pid != ORR_NULL && g_hash_table_add(census->seen, GUINT_TO_POINTER(pid)))
        g_array_append_vals(census->pids, &(OrrSortKey){.major = pid}, 1);
}

static void note_session(void *data, const OrrNsightRow *row)
{
    OrrProcess *process = data;
    if (row->start > 0 && row->start <= ORR_MAX_TIME / 2)
        process->base_ns = row->start;
}

/* A launcher or a data loader may call CUDA too, but only a process with device work is a rank. */
static void find_processes(OrrNsightReader *reader)
{
    OrrNsightFile *file = &reader->file;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    Census census = {.seen = seen, .pids = pids};
    for (OrrNsightTable table = ORR_NSIGHT_KERNELS; table <= ORR_NSIGHT_GRAPHS; table++)
        orr_nsight_scan(file, table, "globalPid", note_pid, &census);
    if (file->error)
        return;
    if (census.rows == 0) {
        reader->recording->origin.no_device_work = true;
        orr_fail(&file->error, ORR_ERROR_INPUT,
                 "%s: the export has no GPU activity (no kernel, copy, fill or graph); record with "
                 "`nsys profile --trace cuda,nvtx`, and see that the capture range covers GPU work",
                 file->path);
        return;
    }
    if (census.rows > ORR_MAX_COMMANDS) {
        orr_fail(&file->error, ORR_ERROR_INPUT,
                 "%s: more than the limit of %d commands; record a shorter capture range",
                 file->path, ORR_MAX_COMMANDS);
        return;
    }
    if (pids->len == 0)
        orr_nsight_scan(file, ORR_NSIGHT_CALLS, "globalTid", note_pid, &census);
    if (pids->len == 0)
        g_array_append_vals(pids, &(OrrSortKey){0}, 1);
    orr_sort_keys((void *)pids->data, pids->len);

    OrrProcess process = {.rank = ORR_NULL32};
    orr_nsight_scan(file, ORR_NSIGHT_SESSION, NULL, note_session, &process);
    for (guint i = 0; i < pids->len; i++)
        orr_nsight_remember(reader->processes, 0, g_array_index(pids, OrrSortKey, i).major,
                            orr_workload_add(reader->workload, ORR_TABLE_PROCESS, &process));
    reader->recording->origin.pid = g_array_index(pids, OrrSortKey, 0).major;
    reader->default_process = reader->first[ORR_TABLE_PROCESS];
}

static void delay(OrrSpan *span, OrrTime by_ns)
{
    if (span->start_ns != ORR_NULL)
        *span = (OrrSpan){span->start_ns + by_ns, span->end_ns + by_ns};
}

/* What was under way when the session began has negative times. */
static void move_past_zero(OrrNsightReader *reader)
{
    OrrWorkload *workload = reader->workload;
    const OrrId *first = reader->first;
    OrrTime by_ns = -reader->extent.start_ns;
    if (by_ns <= 0)
        return;
    for (OrrId id = first[ORR_TABLE_PROCESS]; id < workload->tables[ORR_TABLE_PROCESS]->len; id++)
        orr_processes(workload)[id].base_ns = MAX(orr_processes(workload)[id].base_ns - by_ns, 0);
    for (OrrId id = first[ORR_TABLE_SCOPE]; id < workload->tables[ORR_TABLE_SCOPE]->len; id++)
        delay(&orr_scopes(workload)[id].recorded, by_ns);
    for (OrrId id = first[ORR_TABLE_CALL]; id < workload->tables[ORR_TABLE_CALL]->len; id++)
        delay(&orr_calls(workload)[id].recorded, by_ns);
    for (OrrId id = first[ORR_TABLE_COMMAND]; id < workload->tables[ORR_TABLE_COMMAND]->len; id++)
        delay(&orr_commands(workload)[id].recorded, by_ns);
    for (OrrId id = first[ORR_TABLE_MEMORY]; id < workload->tables[ORR_TABLE_MEMORY]->len; id++)
        if (orr_memory_events(workload)[id].recorded_ns != ORR_NULL)
            orr_memory_events(workload)[id].recorded_ns += by_ns;
    orr_workload_diagnose(
        workload, ORR_DIAGNOSTIC_NEGATIVE_TIME, 1,
        "events precede the session's start, so all recorded times are %" G_GINT64_FORMAT
        " ns later than in the export",
        by_ns);
}

bool orr_nsight_read(sqlite3 *database, const char *path, OrrRecording *recording, GError **error)
{
    static void (*const stages[])(OrrNsightReader *) = {find_processes,
                                                        orr_nsight_read_work,
                                                        orr_nsight_read_calls,
                                                        orr_nsight_read_syncs,
                                                        orr_nsight_read_memory,
                                                        orr_nsight_read_ranges,
                                                        orr_nsight_read_overheads,
                                                        orr_nsight_describe_devices,
                                                        move_past_zero};
    OrrWorkload *workload = recording->workload;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) string_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) processes = orr_nsight_map_new();
    g_autoptr(GHashTable) threads = orr_nsight_map_new();
    g_autoptr(GHashTable) contexts = orr_nsight_map_new();
    g_autoptr(GHashTable) streams = orr_nsight_map_new();
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    OrrNsightReader reader = {
        .file = {database, path},
        .recording = recording,
        .workload = workload,
        .texts = texts,
        .strings = strings,
        .string_names = string_names,
        .processes = processes,
        .threads = threads,
        .contexts = contexts,
        .streams = streams,
        .calls = calls,
        .extent = {INT64_MAX, INT64_MIN},
    };
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        reader.first[table] = orr_workload_count(workload, table) + 1;

    orr_nsight_recognize(&reader.file);
    orr_nsight_scan(&reader.file, ORR_NSIGHT_STRINGS, NULL, keep_string, &reader);
    for (size_t i = 0; i < G_N_ELEMENTS(stages) && !reader.file.error; i++)
        stages[i](&reader);
    if (reader.file.error) {
        g_propagate_error(error, reader.file.error);
        return false;
    }
    workload->source.format = orr_names_add(workload->names, "nsight");
    return true;
}
