/* Overwrites a workload's recorded columns with the simulated ones. The store checked only the
 * workload, so the columns read here are checked here. */
#include "traces/export/outcome.h"

#include "model/base/assets.h"

/* The row's id is 1 to one past the table's last. Returns false if the row makes no sense. */
typedef bool (*Overlay)(OrrWorkload *workload, OrrId id, sqlite3_stmt *row);

static int64_t cell(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_INTEGER ? sqlite3_column_int64(row, column)
                                                              : ORR_NULL;
}

static bool is_time(OrrTime time_ns)
{
    return time_ns >= -ORR_MAX_TIME && time_ns <= ORR_MAX_TIME;
}

static bool read_span(sqlite3_stmt *row, OrrSpan *out_span)
{
    OrrSpan span = {cell(row, 1), cell(row, 2)};
    bool absent = span.start_ns == ORR_NULL || span.end_ns == ORR_NULL;
    *out_span = absent ? ORR_NO_SPAN : span;
    return absent || (is_time(span.start_ns) && is_time(span.end_ns) && orr_span_ns(span) >= 0);
}

static bool read_id(const OrrWorkload *workload, OrrTable table, int64_t value, OrrId *out_id)
{
    *out_id = value > 0 && value <= orr_workload_count(workload, table) ? (OrrId)value : 0;
    return *out_id || value == ORR_NULL;
}

static bool overlay_scope(OrrWorkload *workload, OrrId id, sqlite3_stmt *row)
{
    OrrScope *scope = &orr_scopes(workload)[id];
    if (sqlite3_column_int(row, 3))
        scope->kind = ORR_SCOPE_STEP;
    return read_span(row, &scope->recorded);
}

static bool overlay_call(OrrWorkload *workload, OrrId id, sqlite3_stmt *row)
{
    OrrCall *call = &orr_calls(workload)[id];
    call->kind = (uint8_t)sqlite3_column_int(row, 4);
    call->name = orr_names_add(workload->names, (const char *)sqlite3_column_text(row, 5));
    return read_span(row, &call->recorded) &&
           read_id(workload, ORR_TABLE_THREAD, cell(row, 3), &call->thread) && call->thread;
}

static bool overlay_command(OrrWorkload *workload, OrrId id, sqlite3_stmt *row)
{
    OrrCommand *command = &orr_commands(workload)[id];
    command->segment = (OrrId)sqlite3_column_int64(row, 4); /* compared, but never followed */
    command->host_memory = (uint8_t)sqlite3_column_int(row, 5);
    return read_span(row, &command->recorded) && command->host_memory <= ORR_HOST_MEMORY_PAGEABLE &&
           read_id(workload, ORR_TABLE_CALL, cell(row, 3), &command->call);
}

static bool overlay_allocation(OrrWorkload *workload, OrrId id, sqlite3_stmt *row)
{
    orr_allocations(workload)[id].recorded_address = cell(row, 1);
    orr_allocations(workload)[id].recorded_block_bytes = cell(row, 2);
    return true;
}

static bool overlay_memory(OrrWorkload *workload, OrrId id, sqlite3_stmt *row)
{
    OrrMemoryEvent *event = &orr_memory_events(workload)[id];
    event->recorded_ns = cell(row, 1);
    event->recorded_allocated_bytes = cell(row, 2);
    event->recorded_reserved_bytes = cell(row, 3);
    return event->recorded_ns == ORR_NULL || is_time(event->recorded_ns);
}

static bool read_point(const OrrWorkload *workload, int64_t value, OrrPoint *out_point)
{
    *out_point = (OrrPoint)MAX(value, 0);
    OrrPointKind kind = orr_point_kind(*out_point);
    OrrTable table = kind < ORR_POINT_COMMAND_START ? ORR_TABLE_CALL : ORR_TABLE_COMMAND;
    return kind < ORR_POINT_CALL_START ||
           orr_point_id(*out_point) <= orr_workload_count(workload, table);
}

static bool overlay_dependency(OrrWorkload *workload, OrrId id, sqlite3_stmt *row)
{
    if (id == 1) /* a replay's dependencies take the place of all that were stated */
        g_array_set_size(workload->tables[ORR_TABLE_STATED_DEPENDENCY], 2);
    OrrDependency *dependency = &orr_stated_dependencies(workload)[id];
    dependency->cause = (uint8_t)sqlite3_column_int(row, 3);
    return read_point(workload, cell(row, 1), &dependency->from) &&
           read_point(workload, cell(row, 2), &dependency->to);
}

/* One for each statement of outcome.sql. */
static const struct {
    OrrTable table;
    bool grows;
    Overlay overlay;
} overlays[] = {
    {ORR_TABLE_SCOPE, false, overlay_scope},
    {ORR_TABLE_CALL, true, overlay_call},
    {ORR_TABLE_COMMAND, false, overlay_command},
    {ORR_TABLE_ALLOCATION, false, overlay_allocation},
    {ORR_TABLE_MEMORY, false, overlay_memory},
    {ORR_TABLE_STATED_DEPENDENCY, true, overlay_dependency},
};

static bool overlay_rows(OrrWorkload *workload, size_t index, sqlite3_stmt *rows)
{
    GArray *items = workload->tables[overlays[index].table];
    int result;
    while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
        int64_t id = cell(rows, 0);
        if (id == items->len && overlays[index].grows)
            g_array_set_size(items, items->len + 1);
        if (id < 1 || id >= items->len || !overlays[index].overlay(workload, (OrrId)id, rows))
            return false;
    }
    return result == SQLITE_DONE;
}

static bool overlay_all(sqlite3 *database, OrrWorkload *workload)
{
    /* The store has made sure of the other tables. */
    if (!orr_database_has_table(database, orr_dependency_table.name) ||
        !orr_database_has_table(database, orr_step_table.name))
        return false;
    const char *sql = orr_asset_find("traces/export/outcome.sql")->text;
    for (size_t i = 0; i < G_N_ELEMENTS(overlays); i++) {
        g_autoptr(sqlite3_stmt) rows = NULL;
        if (sqlite3_prepare_v2(database, sql, -1, &rows, &sql) != SQLITE_OK ||
            !overlay_rows(workload, i, rows))
            return false;
    }
    return true;
}

OrrWorkload *orr_outcome_load(sqlite3 *database, const char *path, GError **error)
{
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    if (!orr_store_load(database, path, workload, error))
        return NULL;
    /* The store numbers the rows of an unfinished run anew. Only the library leaves such a run,
     * and what it records is what it simulated. */
    bool unfinished = workload->source.partial && workload->source.simulated;
    if (!unfinished && !overlay_all(database, workload))
        return ORR_FAIL_NULL(
            error, ORR_ERROR_INPUT,
            "%s is damaged: its simulated rows do not fit its workload; replay it again", path);
    return g_steal_pointer(&workload);
}

OrrSpan *orr_outcome_step_windows(sqlite3 *database, const OrrWorkload *workload)
{
    OrrSpan *windows = g_new0(OrrSpan, orr_workload_count(workload, ORR_TABLE_PROCESS) + 1);
    g_autoptr(sqlite3_stmt) rows =
        orr_database_prepare(database, orr_asset_find("traces/export/windows.sql")->text);
    while (sqlite3_step(rows) == SQLITE_ROW) {
        OrrId process;
        OrrSpan span;
        if (read_id(workload, ORR_TABLE_PROCESS, cell(rows, 0), &process) && read_span(rows, &span))
            windows[process] = span.start_ns == ORR_NULL ? (OrrSpan){INT64_MIN, INT64_MAX} : span;
    }
    return windows;
}
