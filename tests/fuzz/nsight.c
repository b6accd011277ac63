/* Nsight Systems exports with odd values. SQLite parses the file, so the bytes choose its cells. */
#include "tests/fuzz/support/fuzz.h"

#include "traces/nsight/nsight.h"

static sqlite3 *sound_export(void)
{
    g_autofree char *sql = NULL;
    sqlite3 *database = NULL;
    sqlite3_open(":memory:", &database);
    g_assert_true(g_file_get_contents(TEST_SOURCE_DIR "/tests/fuzz/nsight.sql", &sql, NULL, NULL));
    g_assert_true(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
    return database;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static sqlite3 *database;
    if (!database)
        database = sound_export();
    FuzzChoices choices = {data, size};
    FuzzChoices replay_choices = fuzz_split(&choices);

    g_autoptr(OrrWorkload) workload = orr_workload_new();
    g_autoptr(GArray) sync_records = g_array_new(FALSE, FALSE, sizeof(OrrSyncRecord));
    OrrRecording recording = {.workload = workload, .sync_records = sync_records};
    sqlite3_exec(database, "SAVEPOINT sound", NULL, NULL, NULL);
    fuzz_damage(database, &choices);
    g_autoptr(GError) error = NULL;
    bool read = orr_nsight_read(database, "input", &recording, &error) &&
                orr_recording_link(&recording, &error);
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);

    g_assert_true(read == !error);
    if (read)
        fuzz_replay(workload, &replay_choices);
    return 0;
}
