/* Writing a run database. */
#include "tests/support/test.h"
#include "traces/store/store.h"

TEST_LOOP(store, every_view_can_be_read, 2)
{
    g_autoptr(OrrNames) names = orr_names_new();
    g_autoptr(OrrStore) store = orr_store_new("run.db", _i, names, NULL);
    g_autoptr(GError) error = NULL;
    ck_assert_msg(orr_store_finish(store, &error), "%s", error ? error->message : "");
    g_auto(GStrv) views = g_strsplit(
        test_sql("run.db", "select name from sqlite_master where type = 'view'"), ";", 0);
    for (char **view = views; *view; view++)
        ck_assert_int_eq(
            test_sql_int("run.db", test_keep(g_strdup_printf(
                                       "select count(*) from (select * from %s limit 5)", *view))),
            strcmp(*view, "run") == 0);
}
