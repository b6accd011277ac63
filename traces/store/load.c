/* Reads a run database back into a workload, trusting nothing in it. */
#include "model/rows/cell.h"
#include "traces/store/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A point has room for no higher id. */
#define MOST_ROWS ((INT64_C(1) << (32 - ORR_POINT_KIND_BITS)) - 1)

/* References that everything else follows without asking. */
static const struct {
    OrrTable from, to;
} required[] = {
    {ORR_TABLE_THREAD, ORR_TABLE_PROCESS},    {ORR_TABLE_SCOPE, ORR_TABLE_THREAD},
    {ORR_TABLE_CALL, ORR_TABLE_THREAD},       {ORR_TABLE_DEVICE, ORR_TABLE_PROCESS},
    {ORR_TABLE_STREAM, ORR_TABLE_DEVICE},     {ORR_TABLE_COMMAND, ORR_TABLE_STREAM},
    {ORR_TABLE_ALLOCATION, ORR_TABLE_DEVICE}, {ORR_TABLE_MEMORY, ORR_TABLE_DEVICE},
};

typedef struct {
    sqlite3 *database;
    const char *path;
    OrrWorkload *workload;
    GError **error;
    int version;
    GArray *names; /* the workload's OrrName, by the file's id */

    /* A program that crashed left no run row, and gaps where rows were still to come. Then the rows
     * are numbered anew, and these are the ids that they had, ascending. */
    bool unfinished;
    GArray *file_ids[ORR_TABLE_COUNT];
} Loader;

static bool refuse(const Loader *loader, const char *table, int64_t id, const char *what,
                   const char *problem)
{
    return orr_fail(loader->error, ORR_ERROR_INPUT,
                    "%s is damaged: in %s, row %" PRId64 ", %s %s; replay its recording again",
                    loader->path, table, id, what, problem);
}

static bool refuse_read(const Loader *loader)
{
    return orr_fail(loader->error, ORR_ERROR_INPUT, "%s is damaged: %s; replay its recording again",
                    loader->path, sqlite3_errmsg(loader->database));
}

static sqlite3_stmt *select_from(const Loader *loader, const char *table, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!orr_database_has_table(loader->database, table) ||
        sqlite3_prepare_v2(loader->database, sql, -1, &statement, NULL) != SQLITE_OK)
        refuse_read(loader);
    return statement;
}

static bool read_names(Loader *loader)
{
    g_autoptr(sqlite3_stmt) rows =
        select_from(loader, "name", "SELECT id, text FROM name ORDER BY id");
    if (!rows)
        return false;
    int result;
    while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
        const char *text = (const char *)sqlite3_column_text(rows, 1);
        if (sqlite3_column_int64(rows, 0) != loader->names->len || !text)
            return refuse(loader, "name", loader->names->len, "the text", "is missing");
        OrrName name = orr_names_add(loader->workload->names, text);
        g_array_append_val(loader->names, name);
    }
    return result == SQLITE_DONE || refuse_read(loader);
}

/* The values that a column may hold, besides null. */
typedef struct {
    const OrrColumn *column;
    int64_t least, most;
    bool nullable;
} Range;

static Range range_of(const Loader *loader, const OrrColumn *column)
{
    bool size = g_str_has_suffix(column->name, "bytes");
    switch (column->type) {
    case ORR_COLUMN_INT64:
        if (!g_str_has_suffix(column->name, "_ns"))
            return (Range){column, size ? 0 : -INT64_MAX, INT64_MAX, true};
        bool instant = g_str_has_prefix(column->name, "recorded_");
        return (Range){column, instant ? 0 : -ORR_MAX_TIME, ORR_MAX_TIME, true};
    case ORR_COLUMN_INT32:
        return (Range){column, -INT32_MAX, INT32_MAX, true};
    case ORR_COLUMN_NAME:
        return (Range){column, 1, loader->names->len - 1, true};
    case ORR_COLUMN_FLAG:
        return (Range){column, 0, 1, false};
    case ORR_COLUMN_ENUM:
        return (Range){column, 0, (int64_t)g_strv_length((char **)column->words) - 1, false};
    default:
        return (Range){column, 1, UINT32_MAX, true};
    }
}

static bool read_cell(const Loader *loader, sqlite3_stmt *rows, int index, const Range *range,
                      void *item)
{
    sqlite3_value *cell = sqlite3_column_value(rows, index);
    int type = sqlite3_value_type(cell);
    int64_t value = type == SQLITE_INTEGER ? sqlite3_value_int64(cell) : ORR_NULL;
    if (type == SQLITE_NULL ? !range->nullable : value < range->least || value > range->most)
        return false;
    if (range->column->type == ORR_COLUMN_NAME && value != ORR_NULL)
        value = g_array_index(loader->names, OrrName, value);
    orr_cell_set(range->column, item, value);
    return true;
}

static bool in_item(const OrrTableInfo *info, const OrrColumn *column)
{
    return column->offset < info->item_size;
}

/* Selects the id and then the item's columns, whose ranges end with one that has no column. */
static sqlite3_stmt *select_items(const Loader *loader, const OrrTableInfo *info, Range *out_ranges)
{
    g_autoptr(GString) sql = g_string_new("SELECT id");
    const char *filter = "";
    for (const OrrColumn *column = info->columns; column->name; column++) {
        if (in_item(info, column)) {
            if (column->since <= loader->version)
                g_string_append_printf(sql, ", [%s]", column->name);
            else
                g_string_append_printf(sql, ", %s", orr_column_default(column));
            *out_ranges++ = range_of(loader, column);
        }
        if (strcmp(column->name, "added") == 0)
            filter = "WHERE added IS NOT 1";
    }
    *out_ranges = (Range){0};
    g_string_append_printf(sql, " FROM %s %s ORDER BY id", info->name, filter);
    return select_from(loader, info->name, sql->str);
}

static int64_t most_rows(OrrTable table)
{
    return table == ORR_TABLE_RUN       ? 1
           : table == ORR_TABLE_PROCESS ? ORR_MAX_RANKS
           : table == ORR_TABLE_COMMAND ? ORR_MAX_COMMANDS
                                        : MOST_ROWS;
}

/* Returns the number of rows, or -1. */
static int64_t read_table(Loader *loader, OrrTable table)
{
    const OrrTableInfo *info = orr_table_info(table);
    if (!orr_table_exists_in(info, loader->version))
        return 0;
    Range ranges[ORR_MAX_COLUMNS + 1];
    g_autoptr(sqlite3_stmt) rows = select_items(loader, info, ranges);
    if (!rows)
        return -1;
    g_autofree void *item = g_malloc0(info->row_size);
    int64_t count = 0;
    int result;
    while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
        int64_t id = sqlite3_column_int64(rows, 0);
        bool good = true;
        if (++count > most_rows(table))
            good = refuse(loader, info->name, id, "the number of rows", "passes its limit");
        else if (loader->unfinished)
            g_array_append_val(loader->file_ids[table], id);
        else if (id != count)
            good = refuse(loader, info->name, count, "the row", "is missing");
        for (int i = 0; good && ranges[i].column; i++)
            if (!read_cell(loader, rows, i + 1, &ranges[i], item))
                good = refuse(loader, info->name, id, ranges[i].column->name, "is out of range");
        if (!good)
            return -1;
        orr_sink_put(&loader->workload->sink, table, (OrrId)count, item);
    }
    return result == SQLITE_DONE || refuse_read(loader) ? count : -1;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The workload's id for the file's, or 0 if there is no such row. */
static OrrId find_row(const Loader *loader, OrrTable table, int64_t id)
{
    if (!loader->unfinished)
        return id <= orr_workload_count(loader->workload, table) ? (OrrId)id : 0;
    const GArray *ids = loader->file_ids[table];
    const int64_t *first = (const void *)ids->data;
    const int64_t *found = first ? bsearch(&id, first, ids->len, sizeof id, compare_ids) : NULL;
    return found ? (OrrId)(found - first + 1) : 0;
}

static bool resolve_point(const Loader *loader, OrrPoint *point)
{
    OrrPointKind kind = orr_point_kind(*point);
    OrrId id = orr_point_id(*point);
    if (kind >= ORR_POINT_KINDS)
        return false;
    if (kind == ORR_POINT_ORIGIN)
        return id == 0;
    /* A meeting has no row, and there are no more of them than commands. */
    if (kind == ORR_POINT_MEETING)
        return id > 0 && id <= orr_workload_count(loader->workload, ORR_TABLE_COMMAND);
    bool of_call = kind == ORR_POINT_CALL_START || kind == ORR_POINT_CALL_END;
    id = find_row(loader, of_call ? ORR_TABLE_CALL : ORR_TABLE_COMMAND, id);
    *point = orr_point(kind, id);
    return id;
}

/* Turns the file's ids into the workload's. Returns a column whose row is missing, or NULL. */
static const char *resolve_references(const Loader *loader, OrrTable table, void *item)
{
    const OrrTableInfo *info = orr_table_info(table);
    const char *dangling = NULL;
    for (const OrrColumn *column = info->columns; column->name; column++) {
        if (column->type != ORR_COLUMN_ID || !in_item(info, column))
            continue;
        int64_t id = orr_cell_get(column, item);
        OrrId found = id == ORR_NULL ? 0 : find_row(loader, column->target, id);
        orr_cell_set(column, item, found);
        if (id != ORR_NULL && !found)
            dangling = column->name;
    }
    if (table == ORR_TABLE_STATED_DEPENDENCY) {
        OrrDependency *dependency = item;
        if (!resolve_point(loader, &dependency->from))
            dangling = "from_point";
        if (!resolve_point(loader, &dependency->to) || !dependency->to)
            dangling = "to_point";
    }
    return dangling;
}

static bool is_referred_to(OrrTable target)
{
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        for (const OrrColumn *column = orr_table_info(table)->columns; column->name; column++)
            if (column->type == ORR_COLUMN_ID && column->target == target)
                return true;
    return false;
}

/* At the cut end of an unfinished run, a row that only describes a missing one is dropped, and any
 * other loses its reference. */
static bool resolve_table(const Loader *loader, OrrTable table)
{
    const OrrTableInfo *info = orr_table_info(table);
    GArray *items = loader->workload->tables[table];
    bool keep_all = is_referred_to(table);
    guint kept = 1;
    for (guint id = 1; id < items->len; id++) {
        void *item = items->data + id * info->item_size;
        const char *dangling = resolve_references(loader, table, item);
        if (dangling && !loader->unfinished)
            return refuse(loader, info->name, id, dangling, "refers to a missing row");
        if (!dangling || keep_all)
            memmove(items->data + kept++ * info->item_size, item, info->item_size);
    }
    g_array_set_size(items, kept);
    return true;
}

static bool check_required(const Loader *loader, OrrTable from, OrrTable to)
{
    const OrrTableInfo *info = orr_table_info(from);
    const OrrColumn *column = info->columns;
    while (column->type != ORR_COLUMN_ID || column->target != to)
        column++;
    const GArray *items = loader->workload->tables[from];
    for (guint id = 1; id < items->len; id++)
        if (orr_cell_get(column, items->data + id * info->item_size) == ORR_NULL)
            return refuse(loader, info->name, id, column->name, "is missing");
    return true;
}

static bool is_interval(OrrSpan span)
{
    return span.start_ns != ORR_NULL && span.start_ns <= span.end_ns;
}

/* What is wrong with an item whose references are sound, or NULL. */
static const char *find_fault(const OrrWorkload *workload, OrrTable table, OrrId id)
{
    static const char *const no_interval = "has recorded times that are no interval";
    switch (table) {
    case ORR_TABLE_PROCESS:
        return orr_processes(workload)[id].base_ns == ORR_NULL ? "has no base_ns" : NULL;
    case ORR_TABLE_SCOPE:
        if (orr_scopes(workload)[id].parent >= id)
            return "does not come after its parent";
        return is_interval(orr_scopes(workload)[id].recorded) ? NULL : no_interval;
    case ORR_TABLE_CALL:
        return is_interval(orr_calls(workload)[id].recorded) ? NULL : no_interval;
    case ORR_TABLE_COMMAND: {
        OrrSpan span = orr_commands(workload)[id].recorded;
        bool untimed = span.start_ns == ORR_NULL && span.end_ns == ORR_NULL;
        return untimed || is_interval(span) ? NULL : no_interval;
    }
    case ORR_TABLE_STATED_DEPENDENCY:
        return orr_stated_dependencies(workload)[id].lag_ns == ORR_NULL ? "has no lag_ns" : NULL;
    default:
        return NULL;
    }
}

static bool check_workload(const Loader *loader)
{
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        if (!resolve_table(loader, table))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
        if (!check_required(loader, required[i].from, required[i].to))
            return false;
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++) {
        for (OrrId id = 1; id <= orr_workload_count(loader->workload, table); id++) {
            const char *fault = find_fault(loader->workload, table, id);
            if (fault)
                return refuse(loader, orr_table_info(table)->name, id, "the row", fault);
        }
    }
    return true;
}

static bool read_workload(Loader *loader)
{
    int64_t runs = read_names(loader) ? read_table(loader, ORR_TABLE_RUN) : -1;
    if (runs < 0)
        return false;
    loader->unfinished = runs == 0;
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        if (table != ORR_TABLE_RUN && orr_table_info(table)->item_size &&
            read_table(loader, table) < 0)
            return false;
    return true;
}

bool orr_store_load(sqlite3 *database, const char *path, OrrWorkload *workload, GError **error)
{
    int version = orr_database_version(database, path, error);
    if (!version)
        return false;
    g_autoptr(GArray) names = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrName)), 1);
    Loader loader = {database, path, workload, error, version, .names = names};
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        loader.file_ids[table] = g_array_new(FALSE, FALSE, sizeof(int64_t));

    /* One transaction, as a live program may be adding to the file. */
    sqlite3_exec(database, "SAVEPOINT load", NULL, NULL, NULL);
    bool loaded = read_workload(&loader) && check_workload(&loader);
    sqlite3_exec(database, "RELEASE load", NULL, NULL, NULL);

    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        g_array_unref(loader.file_ids[table]);
    if (loaded && loader.unfinished) {
        OrrName format = orr_names_add(workload->names, "library");
        workload->source = (OrrSource){.format = format, .partial = true, .simulated = true};
        orr_workload_diagnose(workload, ORR_DIAGNOSTIC_UNFINISHED_RUN, 1,
                              "the program that recorded this run did not finish it: only the "
                              "rows that it had committed are here");
    }
    return loaded;
}
