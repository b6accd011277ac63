/* Runs programs and queries for tests. */
#include "tests/support/test.h"

#include <sqlite3.h>
#include <sys/wait.h>

TestRun test_spawn(const char *const *argv)
{
    char *out = NULL;
    char *err = NULL;
    int status = 0;
    g_auto(GStrv) copy = g_strdupv((char **)argv);
    ck_assert_msg(
        g_spawn_sync(NULL, copy, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, &status, NULL),
        "cannot run %s", argv[0]);
    return (TestRun){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                     test_keep(out), test_keep(err)};
}

const char *test_expect_success(TestRun run)
{
    ck_assert_msg(run.status == 0, "exit status %d: %.1500s", run.status, run.err);
    return run.out;
}

static int append_row(void *data, int count, char **values, char **names G_GNUC_UNUSED)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(data, "%s%c", values[i] ? values[i] : "null",
                               i + 1 < count ? '|' : ';');
    return 0;
}

const char *test_sql(const char *database, const char *sql)
{
    sqlite3 *connection = NULL;
    GString *rows = g_string_new("");
    if (sqlite3_open_v2(database, &connection, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK ||
        sqlite3_exec(connection, sql, append_row, rows, NULL) != SQLITE_OK)
        ck_abort_msg("%s: %s: %s", database, sql, sqlite3_errmsg(connection));
    sqlite3_close(connection);
    g_string_truncate(rows, rows->len ? rows->len - 1 : 0);
    return test_keep(g_string_free(rows, FALSE));
}

int64_t test_sql_int(const char *database, const char *sql)
{
    const char *text = test_sql(database, sql);
    gint64 value = 0;
    ck_assert_msg(g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &value, NULL),
                  "%s gave \"%s\", not an integer", sql, text);
    return value;
}
