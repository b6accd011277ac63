/* Damaged run databases. The bytes choose a sound one and the cells and rows to change; it is then
 * refused, or it is exported and replayed. */
#include "tests/fuzz/support/fuzz.h"

#include "sim/replay/result.h"
#include "traces/export/export.h"

static const char *const seeds[] = {"trace/training.json", "trace/ferrum.jsonl",
                                    "workload/streams.jsonl", "pickle/protocol4.pickle"};

static sqlite3 *store_seed(const char *seed)
{
    g_autoptr(OrrWorkload) workload = fuzz_load_seed(seed);
    g_autoptr(OrrReplay) replay = orr_replay_new(workload, &(OrrStepOptions){0}, NULL);
    g_autoptr(OrrResult) result = orr_result_new(replay, NULL, NULL);
    g_autoptr(OrrStore) store = orr_store_new(NULL, ORR_STORE_WHOLE, workload->names, NULL);
    orr_result_publish(result, orr_store_sink(store));
    g_assert_true(orr_store_finish(store, NULL));

    sqlite3 *copy = NULL;
    sqlite3_open(":memory:", &copy);
    sqlite3_backup *backup =
        sqlite3_backup_init(copy, "main", orr_store_flush(store, NULL), "main");
    g_assert_true(sqlite3_backup_step(backup, -1) == SQLITE_DONE);
    sqlite3_backup_finish(backup);
    return copy;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static sqlite3 *databases[G_N_ELEMENTS(seeds)];
    FuzzChoices choices = {data, size};
    FuzzChoices replay_choices = fuzz_split(&choices);
    unsigned seed = fuzz_choose(&choices, G_N_ELEMENTS(seeds));
    if (!databases[seed])
        databases[seed] = store_seed(seeds[seed]);

    sqlite3_exec(databases[seed], "BEGIN", NULL, NULL, NULL);
    fuzz_damage(databases[seed], &choices);
    g_autoptr(GError) error = NULL;
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    bool loaded = orr_store_load(databases[seed], "run.db", workload, &error);
    if (loaded && fuzz_choose(&replay_choices, 2))
        orr_export(databases[seed], "run.db", &(OrrExportOptions){"-", ORR_NULL32}, NULL);
    sqlite3_exec(databases[seed], "ROLLBACK", NULL, NULL, NULL);

    g_assert_true(loaded == !error);
    if (loaded)
        fuzz_replay(workload, &replay_choices);
    return 0;
}
