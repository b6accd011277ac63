/* Walks the hashed columns of both databases in step. */
#include "sim/analysis/compare/exact.h"

#include "model/base/text.h"
#include "model/rows/rows.h"
#include "traces/store/database.h"

#include <string.h>

#define SHOWN_COLUMNS 60

/* The id, then each hashed column as people would read it. NULL if there is none. */
static char *select_hashed(OrrTable table)
{
    const OrrTableInfo *info = orr_table_info(table);
    g_autoptr(GString) columns = g_string_new(NULL);
    for (const OrrColumn *column = info->columns; column->name; column++) {
        if (!column->hashed)
            continue;
        if (column->type == ORR_COLUMN_NAME) {
            g_string_append_printf(
                columns, ", (SELECT text FROM main.name n WHERE n.id = t.[%s]) [%.*s]",
                column->name, (int)(strlen(column->name) - strlen("_id")), column->name);
            continue;
        }
        if (column->type == ORR_COLUMN_ENUM) {
            g_string_append_printf(columns, ", CASE [%s]", column->name);
            for (int i = 0; column->words[i]; i++)
                g_string_append_printf(columns, " WHEN %d THEN nullif('%s', '')", i,
                                       column->words[i]);
        }
        g_string_append_printf(columns, "%s [%s]", column->type == ORR_COLUMN_ENUM ? " END" : ",",
                               column->name);
    }
    if (table == ORR_TABLE_CALL) /* a digest leaves idle calls out */
        return g_strdup_printf("SELECT id%s FROM main.%s t WHERE t.kind <> %d ORDER BY id",
                               columns->str, info->name, ORR_CALL_IDLE);
    return columns->len
               ? g_strdup_printf("SELECT id%s FROM main.%s t ORDER BY id", columns->str, info->name)
               : NULL;
}

static const char *cell(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static void append_cell(GString *text, const char *before, sqlite3_stmt *row, int column)
{
    g_autofree char *shown =
        orr_text_shorten(cell(row, column) ? cell(row, column) : "null", SHOWN_COLUMNS);
    g_string_append_printf(text, "%s%s", before, shown);
}

/* "command 12 (gemm)" */
static GString *name_row(OrrTable table, sqlite3_stmt *row)
{
    const char *name = orr_table_info(table)->name;
    GString *text = g_string_new_len(name, (gssize)(strlen(name) - strlen("_row")));
    append_cell(text, " ", row, 0);
    for (int column = 1; column < sqlite3_column_count(row); column++) {
        if (strcmp(sqlite3_column_name(row, column), "name") == 0 && cell(row, column)) {
            append_cell(text, " (", row, column);
            g_string_append_c(text, ')');
        }
    }
    return text;
}

/* NULL if the rows are equal. */
static char *compare_rows(OrrTable table, sqlite3_stmt *base, sqlite3_stmt *new)
{
    GString *text = NULL;
    for (int column = 0; column < sqlite3_column_count(base); column++) {
        if (g_strcmp0(cell(base, column), cell(new, column)) == 0)
            continue;
        text = text ? g_string_append(text, ", ") : g_string_append(name_row(table, base), ": ");
        g_string_append(text, sqlite3_column_name(base, column));
        append_cell(text, " ", base, column);
        append_cell(text, " -> ", new, column);
    }
    return text ? g_string_free(text, FALSE) : NULL;
}

static char *compare_table(OrrTable table, sqlite3 *base, sqlite3 *new)
{
    g_autofree char *sql = select_hashed(table);
    g_autoptr(sqlite3_stmt) of_base = sql ? orr_database_prepare(base, sql) : NULL;
    g_autoptr(sqlite3_stmt) of_new = sql ? orr_database_prepare(new, sql) : NULL;
    if (!of_base || !of_new)
        return NULL;
    /* No table has more rows, though a view in its place might never end. */
    for (int64_t count = 0; count <= UINT32_MAX >> ORR_POINT_KIND_BITS; count++) {
        bool in_base = sqlite3_step(of_base) == SQLITE_ROW,
             in_new = sqlite3_step(of_new) == SQLITE_ROW;
        if (!in_base && !in_new)
            break;
        if (in_base != in_new) {
            GString *text = name_row(table, in_base ? of_base : of_new);
            g_string_append_printf(text, " is only in %s", in_base ? "BASE" : "NEW");
            return g_string_free(text, FALSE);
        }
        char *difference = compare_rows(table, of_base, of_new);
        if (difference)
            return difference;
    }
    return NULL;
}

char *orr_first_difference(sqlite3 *base, sqlite3 *new)
{
    /* A changed command says more than the scopes and calls that it moves. */
    char *difference = compare_table(ORR_TABLE_COMMAND, base, new);
    for (OrrTable table = 0; !difference && table < ORR_TABLE_COUNT; table++)
        if (table != ORR_TABLE_COMMAND)
            difference = compare_table(table, base, new);
    return difference;
}
