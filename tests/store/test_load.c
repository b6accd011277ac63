/* Reading a run database back, whole, damaged or unfinished. */
#include "model/rows/cell.h"
#include "tests/store/small_run.h"
#include "tests/support/test.h"

static OrrWorkload *load(const char *path, GError **error)
{
    g_autoptr(sqlite3) database = orr_database_open(path, error);
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    return database && orr_store_load(database, path, workload, error) ? g_steal_pointer(&workload)
                                                                       : NULL;
}

TEST(load_run, gives_back_every_item)
{
    g_autoptr(OrrWorkload) original = orr_workload_new();
    test_put_small_run(&original->sink);
    g_autoptr(OrrWorkload) loaded = load(test_write_small_run("run.db"), NULL);
    ck_assert_str_eq(orr_workload_text(loaded, loaded->source.format), "kineto");
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++) {
        const OrrTableInfo *info = orr_table_info(table);
        OrrId added = table == ORR_TABLE_CALL; /* the idle call */
        ck_assert_uint_eq(orr_workload_count(loaded, table),
                          orr_workload_count(original, table) - added);
        for (OrrId id = 1; id <= orr_workload_count(loaded, table); id++)
            for (const OrrColumn *column = info->columns; column->name; column++)
                if (column->offset < info->item_size)
                    ck_assert_int_eq(
                        orr_cell_get(column, loaded->tables[table]->data + id * info->item_size),
                        orr_cell_get(column, original->tables[table]->data + id * info->item_size));
    }
}

#define STATE(from, to)                                                                            \
    "insert into stated_dependency_row values (1, 2, " from ", " to ", 0, 0, 0, 0)"

static const char *const damages[][2] = {
    {"pragma user_version = 3", "format version 3"},
    {"pragma application_id = 7", "not a run database"},
    {"delete from command_row where id = 3", "command_row, row 3, the row is missing"},
    {"delete from name where id = 2", "name, row 2"},
    {"update command_row set stream_id = 4", "stream_id refers to a missing row"},
    {"update command_row set stream_id = null", "stream_id is missing"},
    {"update command_row set recorded_call_id = 10", "recorded_call_id refers"},
    {"update command_row set kind = 99", "kind is out of range"},
    {"update command_row set kind = null", "kind is out of range"},
    {"update command_row set name_id = 9999", "name_id is out of range"},
    {"update command_row set bytes = -1", "bytes is out of range"},
    {"update command_row set bytes = 'many'", "bytes is out of range"},
    {"update command_row set recorded_end_ns = 0", "no interval"},
    {"update call_row set recorded_start_ns = null", "no interval"},
    {"update scope_row set recorded_end_ns = 9e18", "recorded_end_ns is out of range"},
    {"update scope_row set parent_id = id", "after its parent"},
    {"update process_row set rank = 1 << 40", "rank is out of range"},
    {"with n(i) as (select 3 union all select i + 1 from n where i < 4097) "
     "insert into process_row(id, rank, base_ns) select i, i, 0 from n",
     "limit"},
    {STATE("99 * 8 + 3", "8 + 4"), "from_point refers"},
    {STATE("8 + 3", "8 + 7"), "to_point refers"},
    {"drop table geometry_row", "geometry_row"},
    {"drop table note_row; create view note_row(id) as with n(i) as "
     "(select 1 union all select i + 1 from n) select i from n",
     "note_row"},
};

TEST_LOOP(load_run, refuses_a_damaged_file, G_N_ELEMENTS(damages))
{
    test_alter(test_write_small_run("run.db"), damages[_i][0]);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(load("run.db", &error));
    assert_contains(error->message, "run.db");
    assert_contains(error->message, damages[_i][1]);
}

TEST(load_run, closes_the_gaps_of_an_unfinished_run)
{
    test_alter(test_write_small_run("run.db"),
               "delete from run_row; delete from command_row where id = 2;"
               "delete from call_row where id = 9;"
               "insert into stated_dependency_row values (1, 3, 8 + 5, 2 * 8 + 4, 0, 0, 0, 0),"
               " (2, 3, 8 + 5, 3 * 8 + 4, 0, 0, 0, 0)");
    g_autoptr(OrrWorkload) workload = load("run.db", NULL);
    ck_assert(workload->source.partial && workload->source.simulated);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_COMMAND), 9);
    ck_assert_uint_eq(orr_commands(workload)[9].call, 0);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_STATED_DEPENDENCY), 1);
    ck_assert_uint_eq(orr_stated_dependencies(workload)[1].to,
                      orr_point(ORR_POINT_COMMAND_START, 2));
}

TEST(load_run, opens_any_file_name)
{
    g_autoptr(OrrWorkload) workload = load(test_write_small_run("file:a b?mode=rw#%41.db"), NULL);
    ck_assert_ptr_nonnull(workload);
}
