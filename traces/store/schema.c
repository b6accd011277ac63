/* Creates the tables and views. */
#include "traces/store/schema.h"

#include "model/base/assets.h"

#include <string.h>

#define SCHEMA_FOLDER "traces/store/schema/"
#define WORD_MACRO "WORD('"

static void append_table(GString *sql, const OrrTableInfo *table)
{
    g_string_append_printf(sql, "CREATE TABLE %s(id INTEGER PRIMARY KEY", table->name);
    for (const OrrColumn *column = table->columns; column->name; column++) {
        g_string_append_printf(sql, ", \"%s\" INTEGER", column->name);
        if (column->type == ORR_COLUMN_ID)
            g_string_append_printf(sql, " REFERENCES %s", orr_table_info(column->target)->name);
        if (column->type == ORR_COLUMN_NAME)
            g_string_append(sql, " REFERENCES name");
    }
    g_string_append(sql, ");\n");
}

/* The words of the column that `text` begins with, as "table.column'"; NULL if there is none. */
static const char *const *find_words(const char *text)
{
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++) {
        const OrrTableInfo *info = orr_table_info(table);
        if (!g_str_has_prefix(text, info->name) || text[strlen(info->name)] != '.')
            continue;
        const char *rest = text + strlen(info->name) + 1;
        for (const OrrColumn *column = info->columns; column->name; column++)
            if (g_str_has_prefix(rest, column->name) && rest[strlen(column->name)] == '\'')
                return column->words;
    }
    return NULL;
}

/* Copies a file of SQL, turning each WORD('table.column', value) into a CASE over that column's
 * words. So the words stand in one place, and any client reads them with no function or join. */
static void append_file(GString *sql, const char *text)
{
    for (const char *macro; (macro = strstr(text, WORD_MACRO));) {
        const char *const *words = find_words(macro + strlen(WORD_MACRO));
        const char *value = strchr(macro, ',');
        const char *end = value ? strchr(value, ')') : NULL;
        if (!words || !end)
            break;
        g_string_append_len(sql, text, macro - text);
        g_string_append(sql, "CASE");
        g_string_append_len(sql, value + 1, end - value - 1);
        for (int number = 0; words[number]; number++)
            if (*words[number])
                g_string_append_printf(sql, " WHEN %d THEN '%s'", number, words[number]);
        g_string_append(sql, " END");
        text = end + 1;
    }
    g_string_append(sql, text);
}

int orr_schema_create_tables(sqlite3 *database)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_append_printf(sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;\n",
                           ORR_APPLICATION_ID, ORR_FORMAT_VERSION);
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        append_table(sql, orr_table_info(table));
    return sqlite3_exec(database, sql->str, NULL, NULL, NULL);
}

int orr_schema_complete(sqlite3 *database)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (const OrrAsset *asset = orr_assets; asset->path; asset++)
        if (g_str_has_prefix(asset->path, SCHEMA_FOLDER))
            append_file(sql, asset->text);
    g_string_append_printf(sql, "INSERT INTO seal(format_version) VALUES (%d);",
                           ORR_FORMAT_VERSION);
    return sqlite3_exec(database, sql->str, NULL, NULL, NULL);
}
