/* The line, a mark under the place, and the nearest name that exists. */
#include "traces/queries/explain.h"

#include "model/base/text.h"
#include "traces/queries/named.h"

#include <string.h>

/* Of a long line, so many bytes are shown on either side of the place. */
#define CONTEXT_BYTES 48

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

static const char *find_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
            return at;
    return NULL;
}

/* What a message is about: X in `no such table: X` and in `near "X": syntax error`. */
static char *subject_of(const char *message)
{
    const char *quote = strchr(message, '"');
    if (quote && strrchr(message, '"') > quote)
        return g_strndup(quote + 1, (size_t)(strrchr(message, '"') - quote - 1));
    const char *colon = strstr(message, ": ");
    return g_strdup(colon ? colon + 2 : "");
}

/* SQLite knows the place of most errors since 3.38. */
static const char *find_place(sqlite3 *database G_GNUC_UNUSED, const char *statement,
                              const char *message, const char *subject)
{
#if SQLITE_VERSION_NUMBER >= 3038000
    int offset = sqlite3_error_offset(database);
    if (offset >= 0 && (size_t)offset <= strlen(statement))
        return statement + offset;
#endif
    if (strcmp(message, "incomplete input") != 0)
        return find_word(statement, subject);
    const char *end = statement + strlen(statement);
    while (end > statement && g_ascii_isspace(end[-1]))
        end--;
    return end;
}

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static char *printable_slice(const char *start, const char *end)
{
    g_autofree char *slice = g_strndup(start, (size_t)(end - start));
    return orr_text_printable(g_strdelimit(slice, "\t", ' '));
}

static void append_place(GString *text, const char *sql, const char *place)
{
    int line = 1;
    int column = 1;
    const char *start = sql;
    for (const char *at = sql; at < place; at++) {
        column = *at == '\n' ? 1 : column + !is_continuation(*at);
        line += *at == '\n';
        start = *at == '\n' ? at + 1 : start;
    }
    while (place - start > CONTEXT_BYTES || (start < place && is_continuation(*start)))
        start++;
    const char *end = place + MIN(strcspn(place, "\r\n"), CONTEXT_BYTES);
    while (is_continuation(*end))
        end++;
    g_autofree char *before = printable_slice(start, place);
    g_autofree char *after = printable_slice(place, end);
    g_string_append_printf(text, "\nline %d, column %d:\n%s%s\n%*s^", line, column, before, after,
                           (int)orr_text_columns(before), "");
}

/* The relations, or the columns of those that `sql` mentions. */
static GPtrArray *known_names(sqlite3 *database, const char *sql, bool columns)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(sqlite3_stmt) relations =
        orr_database_prepare(database, orr_named_query("relations", NULL));
    while (sqlite3_step(relations) == SQLITE_ROW) {
        const char *relation = (const char *)sqlite3_column_text(relations, 0);
        if (!columns) {
            g_ptr_array_add(names, g_strdup(relation));
        } else if (find_word(sql, relation)) {
            g_autofree char **words =
                g_strsplit((const char *)sqlite3_column_text(relations, 1), ", ", -1);
            for (char **word = words; *word; word++)
                g_ptr_array_add(names, *word);
        }
    }
    return names;
}

/* "kernels" is no relation, but a query. One that is only a relation's plural is left out. */
static void add_queries(GPtrArray *relations)
{
    g_auto(GStrv) queries = orr_named_queries();
    for (char **query = queries; *query; query++) {
        g_autofree char *singular = g_strndup(*query, strlen(*query) - 1);
        if (!g_ptr_array_find_with_equal_func(relations, singular, g_str_equal, NULL))
            g_ptr_array_add(relations, g_strconcat("@", *query, NULL));
    }
}

static void append_advice(GString *text, sqlite3 *database, const char *sql, const char *subject)
{
    bool column = g_str_has_prefix(text->str, "no such column");
    if (!column && !g_str_has_prefix(text->str, "no such table"))
        return;
    g_autofree char *quoted = g_strdup_printf("\"%s\"", subject);
    g_autoptr(GPtrArray) names = known_names(database, sql, column);
    if (!column)
        add_queries(names);
    const char *last = strrchr(subject, '.') ? strrchr(subject, '.') + 1 : subject;
    g_autofree char *nearest =
        orr_text_nearest(last, (const char *const *)names->pdata, names->len, 1);
    if (column && strstr(sql, quoted))
        g_string_append(text, "; text goes in single quotes");
    else if (nearest)
        g_string_append_printf(text, "; did you mean %s? @relations lists them", nearest);
}

bool orr_query_explain_failure(sqlite3 *database, const char *sql, const char *statement,
                               GError **error)
{
    g_autoptr(GString) text = g_string_new(sqlite3_errmsg(database));
    g_autofree char *subject = subject_of(text->str);
    const char *place = find_place(database, statement, text->str, subject);
    append_advice(text, database, sql, subject);
    if (place)
        append_place(text, sql, place);
    return orr_fail(error, ORR_ERROR_USAGE, "SQL error: %s", text->str);
}
