/* What all tests share. A file's tests register themselves:
 *
 *     TEST(queue, runs_events_in_order) { ck_assert(...); }
 *
 * CK_RUN_SUITE=queue runs one suite. Tests run side by side: each has a process of its own, and
 * starts in an empty temporary folder that is removed afterwards. */
#pragma once

#include <check.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void test_register(const char *suite, const TTest *test, int rounds);

/* Runs `rounds` times, with the round in `_i`. */
#define TEST_LOOP(suite, name, rounds)                                                             \
    static void suite##_##name(int _i G_GNUC_UNUSED);                                              \
    __attribute__((constructor)) static void register_##suite##_##name(void)                       \
    {                                                                                              \
        static const TTest test = {#name, suite##_##name, __FILE__, __LINE__};                     \
        test_register(#suite, &test, (int)(rounds));                                               \
    }                                                                                              \
    static void suite##_##name(int _i G_GNUC_UNUSED)

#define TEST(suite, name) TEST_LOOP(suite, name, 1)

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)), "\"%s\" is not in: %.1500s", (part), (text))

/* Strings returned below live until the test ends. */

/* Takes ownership of `text`, and frees it when the test ends. */
const char *test_keep(char *text);

/* Writes a file in the test's folder, and returns `name`. */
const char *test_write(const char *name, const char *text);
const char *test_read(const char *path);

/* Absolute paths under the source tree and the build tree. */
const char *test_source_path(const char *path);
const char *test_build_path(const char *path);

/* A path under the folder of outside recordings ($ORRERY_SHARED, or ../shared). Without that
 * folder it says on stderr that the test is skipped, and returns NULL. */
const char *test_shared_path(const char *path);

typedef struct {
    int status; /* 128 + the signal, if it was killed */
    const char *out;
    const char *err;
} TestRun;

/* Runs a NULL-terminated command. */
TestRun test_spawn(const char *const *argv);

/* Runs the program: ORRERY("replay", "trace.json"). */
#define ORRERY(...) test_spawn((const char *const[]){test_build_path("orrery"), __VA_ARGS__, NULL})

/* The same, failing the test unless it succeeds. Gives its stdout. */
#define ORRERY_OK(...) test_expect_success(ORRERY(__VA_ARGS__))
const char *test_expect_success(TestRun run);

/* A query's result on a database file: "|" between columns, ";" between rows, null as "null". */
const char *test_sql(const char *database, const char *sql);
int64_t test_sql_int(const char *database, const char *sql);
