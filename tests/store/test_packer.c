/* The pages that the packer writes, as SQLite reads them. */
#include "tests/support/test.h"
#include "traces/store/store.h"

/* Every size of integer, on both sides of each boundary. */
static int64_t value_of(OrrId id)
{
    int64_t power = INT64_C(1) << (id / 4 % 63);
    const int64_t values[] = {power, power - 1, -power, -power - 1};
    return id % 1009 == 0 ? INT64_MAX : id % 1013 == 0 ? ORR_NULL : values[id % 4];
}

static const struct {
    OrrId rows;
    OrrId id_step;
    OrrId late_row; /* put last, out of order */
} tables[] = {
    {1, 1, 0},      {300, 1, 0},     {700, 6000000, 0}, /* one leaf, a few, and the highest ids */
    {400000, 1, 0},                                     /* three levels */
    {5000, 1, 7},   {5000, 1, 4999},
};

static void put_note(OrrStore *store, OrrId id)
{
    orr_sink_put(orr_store_sink(store), ORR_TABLE_NOTE, id, &(OrrNote){.value = value_of(id)});
}

static void assert_notes(sqlite3 *database, OrrId count, OrrId id_step)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    sqlite3_prepare_v2(database, "select id, value from note_row", -1, &rows, NULL);
    OrrId right = 0;
    for (OrrId id = id_step; sqlite3_step(rows) == SQLITE_ROW; id += id_step) {
        bool null = sqlite3_column_type(rows, 1) == SQLITE_NULL;
        right += sqlite3_column_int64(rows, 0) == id &&
                 (null ? ORR_NULL : sqlite3_column_int64(rows, 1)) == value_of(id);
    }
    ck_assert_uint_eq(right, count);
}

TEST_LOOP(packer, writes_what_sqlite_reads, 2 * G_N_ELEMENTS(tables))
{
    const char *path = _i % 2 ? NULL : "run.db";
    OrrId rows = tables[_i / 2].rows;
    OrrId step = tables[_i / 2].id_step;
    OrrId late = tables[_i / 2].late_row;
    g_autoptr(OrrNames) names = orr_names_new();
    g_autoptr(OrrStore) store = orr_store_new(path, ORR_STORE_WHOLE, names, NULL);
    for (OrrId row = 1; row <= rows; row++)
        if (row != late)
            put_note(store, row * step);
    if (late)
        put_note(store, late);
    ck_assert(orr_store_finish(store, NULL));
    assert_notes(orr_store_flush(store, NULL), rows, step);
    if (path)
        ck_assert_str_eq(test_sql(path, "pragma integrity_check"), "ok");
}

TEST(packer, an_id_put_twice_fails_the_run)
{
    g_autoptr(OrrNames) names = orr_names_new();
    g_autoptr(OrrStore) store = orr_store_new("run.db", ORR_STORE_WHOLE, names, NULL);
    put_note(store, 1);
    put_note(store, 1);
    ck_assert(!orr_store_finish(store, NULL));
    ck_assert(!g_file_test("run.db", G_FILE_TEST_EXISTS));
}
