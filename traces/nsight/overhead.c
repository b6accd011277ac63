/* The driver's and the profiler's own work. Inside a call, it explains why that call was slow. */
#include "traces/nsight/reader.h"

#include "model/base/sort.h"

typedef struct {
    OrrNsightReader *reader;
    GArray *scopes; /* OrrScope */
} Overheads;

static void list_overhead(void *data, const OrrNsightRow *row)
{
    Overheads *overheads = data;
    OrrScope scope = {.recorded = {row->start, row->end},
                      .thread = orr_nsight_known_thread(overheads->reader, row),
                      .kind = ORR_SCOPE_OVERHEAD};
    if (!scope.thread || row->start == ORR_NULL || row->end < row->start)
        return;
    scope.name = orr_nsight_string_name(overheads->reader, row->name);
    if (!scope.name)
        scope.name = orr_nsight_name(overheads->reader, "unnamed overhead");
    g_array_append_val(overheads->scopes, scope);
}

void orr_nsight_read_overheads(OrrNsightReader *reader)
{
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(OrrScope));
    Overheads overheads = {reader, scopes};
    orr_nsight_scan(&reader->file, ORR_NSIGHT_DRIVER_OVERHEAD, NULL, list_overhead, &overheads);
    orr_nsight_scan(&reader->file, ORR_NSIGHT_PROFILER_OVERHEAD, NULL, list_overhead, &overheads);
    if (!scopes->len)
        return;

    /* One sweep in order of start, with the latest end of each thread's calls. Calls come first. */
    OrrWorkload *workload = reader->workload;
    OrrId first = reader->first[ORR_TABLE_CALL];
    OrrId call_count = workload->tables[ORR_TABLE_CALL]->len - first;
    g_autofree OrrSortKey *keys = g_new(OrrSortKey, call_count + scopes->len);
    for (OrrId i = 0; i < call_count; i++)
        keys[i] = (OrrSortKey){orr_calls(workload)[first + i].recorded.start_ns, 0, first + i};
    for (guint i = 0; i < scopes->len; i++)
        keys[call_count + i] =
            (OrrSortKey){g_array_index(scopes, OrrScope, i).recorded.start_ns, 1, i};
    orr_sort_keys(keys, call_count + scopes->len);

    g_autofree OrrId *longest = g_new0(OrrId, workload->tables[ORR_TABLE_THREAD]->len);
    const OrrCall *calls = orr_calls(workload);
    for (const OrrSortKey *key = keys; key < keys + call_count + scopes->len; key++) {
        if (key->minor == 0) {
            OrrId *call = &longest[calls[key->id].thread];
            if (!*call || calls[key->id].recorded.end_ns > calls[*call].recorded.end_ns)
                *call = key->id;
            continue;
        }
        const OrrScope *scope = &g_array_index(scopes, OrrScope, key->id);
        OrrId call = longest[scope->thread];
        if (call && scope->recorded.end_ns <= calls[call].recorded.end_ns)
            orr_workload_add(workload, ORR_TABLE_SCOPE, scope);
    }
}
