/* Damaged run databases. The bytes choose a sound one and the cells and rows to change; it is then
 * refused, or it replays. */
#include "tests/fuzz/support/fuzz.h"

#include "sim/replay/result.h"
#include "traces/store/store.h"

#include <inttypes.h>

#define REPLAY_CHOICES 16
#define MOST_DAMAGE 12

static const char *const seeds[] = {"trace/training.json", "trace/ferrum.jsonl",
                                    "workload/streams.jsonl", "pickle/protocol4.pickle"};

static sqlite3 *store_seed(const char *seed)
{
    g_autoptr(OrrWorkload) workload = fuzz_load_seed(seed);
    g_autoptr(OrrReplay) replay = orr_replay_new(workload, &(OrrStepOptions){0}, NULL);
    g_autoptr(OrrResult) result = orr_result_new(replay, &(OrrMemoryOptions){0}, NULL, NULL);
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

/* An expression, in which `column` is the cell's old value. */
static char *choose_value(FuzzChoices *choices, const char *column)
{
    static const char *const changes[] = {"+ 1", "- 1", "+ 8", "- 8", "* 2", "/ 2", "+ 100000"};
    static const char *const oddities[] = {"NULL", "NULL", "-1", "0.5", "'text'", "x'00ff'"};
    unsigned kind = fuzz_choose(choices, 4);
    if (kind == 0)
        return g_strdup_printf("%u", fuzz_choose(choices, 128));
    if (kind == 1)
        return g_strdup_printf("[%s] %s", column, FUZZ_PICK(choices, changes));
    if (kind == 2)
        return g_strdup(FUZZ_PICK(choices, oddities));
    return g_strdup_printf("%" PRId64, INT64_MAX >> fuzz_choose(choices, 48));
}

static void damage(sqlite3 *database, FuzzChoices *choices)
{
    const OrrTableInfo *info = orr_table_info(fuzz_choose(choices, ORR_TABLE_COUNT));
    size_t count = 0;
    while (info->columns[count].name)
        count++;
    const char *column = info->columns[fuzz_choose(choices, count + 1)].name;
    unsigned row = fuzz_choose(choices, 32);
    g_autofree char *rows = g_strdup_printf("id %s %u", row < 24 ? "=" : ">", row % 24);
    g_autofree char *value = column ? choose_value(choices, column) : NULL;
    g_autofree char *sql = column ? g_strdup_printf("UPDATE %s SET [%s] = %s WHERE %s", info->name,
                                                    column, value, rows)
                                  : g_strdup_printf("DELETE FROM %s WHERE %s", info->name, rows);
    sqlite3_exec(database, sql, NULL, NULL, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static sqlite3 *databases[G_N_ELEMENTS(seeds)];
    if (size < REPLAY_CHOICES)
        return 0;
    FuzzChoices choices = {data + REPLAY_CHOICES, size - REPLAY_CHOICES};
    unsigned seed = fuzz_choose(&choices, G_N_ELEMENTS(seeds));
    if (!databases[seed])
        databases[seed] = store_seed(seeds[seed]);

    sqlite3_exec(databases[seed], "BEGIN", NULL, NULL, NULL);
    for (int i = 0; i < MOST_DAMAGE && choices.size > 0; i++)
        damage(databases[seed], &choices);
    g_autoptr(GError) error = NULL;
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    bool loaded = orr_store_load(databases[seed], "run.db", workload, &error);
    sqlite3_exec(databases[seed], "ROLLBACK", NULL, NULL, NULL);

    g_assert_true(loaded == !error);
    if (loaded)
        fuzz_replay(workload, &(FuzzChoices){data, REPLAY_CHOICES});
    return 0;
}
