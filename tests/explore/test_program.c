/* orrery explore, on the manual's examples and on workload files. */
#include "tests/support/random_workload.h"
#include "tests/support/test.h"

#include <string.h>
#include <unistd.h>

/* Makes an example runnable as ./NAME. */
static void fetch_example(const char *name)
{
    g_autofree char *path = g_strconcat("doc/examples/", name, NULL);
    ck_assert_int_eq(symlink(test_build_path(path), name), 0);
}

TEST(explore_program, finds_the_planted_leak_and_race_as_the_manual_shows)
{
    fetch_example("flawed");
    ck_assert_str_eq(test_expect_success(test_spawn((const char *[]){"./flawed", NULL})), "42\n");
    TestRun run = ORRERY("explore", "--", "./flawed");
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.out, "leak: ");
    assert_contains(run.out, "race: ");
    assert_contains(run.out, "2 findings");
    assert_contains(test_read(test_source_path("doc/explore.md")), run.out);
    ck_assert_str_eq(ORRERY("explore", "--jobs", "1", "./flawed").out, run.out);
    ck_assert_str_eq(ORRERY("explore", "--jobs", "7", "./flawed").out, run.out);
}

TEST(explore_program, each_finding_s_command_reproduces_it)
{
    fetch_example("flawed");
    g_auto(GStrv) findings = g_strsplit(ORRERY("explore", "./flawed", "it's so").out, "\n\n", -1);
    ck_assert_uint_eq(g_strv_length(findings), 3);
    for (size_t i = 0; i < 2; i++) {
        g_auto(GStrv) argv = NULL;
        ck_assert(g_shell_parse_argv(strstr(findings[i], "$ ") + 2, NULL, &argv, NULL));
        ck_assert_str_eq(argv[g_strv_length(argv) - 1], "it's so");
        g_free(argv[0]);
        argv[0] = g_strdup(test_build_path("orrery"));
        TestRun run = test_spawn((const char *const *)argv);
        ck_assert_int_eq(run.status, 1);
        assert_contains(run.out, test_keep(g_strndup(findings[i], strcspn(findings[i], "\n"))));
        assert_contains(run.out, "1 finding in 1 trial");
    }
}

TEST(explore_program, the_batching_server_comes_out_clean)
{
    fetch_example("server");
    assert_contains(ORRERY_OK("explore", "--faults", "25", "--", "./server"), "0 findings");
}

TEST(explore_program, follows_a_program_into_its_children)
{
    fetch_example("flawed");
    TestRun run = ORRERY("explore", "--seeds", "0", "--", "sh", "-c", "./flawed && ./flawed");
    assert_contains(run.out, "alloc:2@2");
    assert_contains(run.out, "of 2 simulators");
}

TEST(explore_program, stops_at_a_clean_run_that_goes_wrong)
{
    TestRun hang = ORRERY("explore", "--timeout", "50ms", "--", "sh", "-c", "sleep 60; true");
    ck_assert_int_eq(hang.status, 1);
    assert_contains(hang.out, "hang: still running after 50");
    assert_contains(hang.out, "The clean run must succeed");
    assert_contains(ORRERY("explore", "--", "sh", "-c", "kill -SEGV $$").out, "(SIGSEGV)");
    assert_contains(ORRERY("explore", "--", "false").out, "failure: exit status 1");
}

TEST(explore_program, says_when_a_finding_does_not_recur)
{
    fetch_example("flawed");
    /* It fails in its second run only. */
    TestRun run = ORRERY("explore", "--faults", "0", "--seeds", "1", "--", "sh", "-c",
                         "./flawed; echo >>runs; test $(wc -l <runs) != 2");
    assert_contains(run.out, "did not recur");
}

TEST(explore_program, takes_a_workload_file)
{
    test_write("timed.jsonl", "{\"op\": \"dispatch_timed\", \"kernel\": \"k\", \"ns\": 5, "
                              "\"expect_device_ns\": 5}\n");
    assert_contains(ORRERY("explore", "timed.jsonl").out, "--only seed:1 -- timed.jsonl");
    assert_contains(ORRERY("explore", "--only", "seed:1", "timed.jsonl").err, "line 1: ");

    test_write("broken.jsonl", "{\"op\": \"thinc\"}\n");
    TestRun broken = ORRERY("explore", "broken.jsonl");
    ck_assert_int_eq(broken.status, 2);
    assert_contains(broken.err, "line 1: ");
}

/* Its expectations are of order, not of time. */
TEST(explore_program, seeds_keep_every_ordering_rule)
{
    RandomWorkload options = {.streams = 3, .waits = true, .segments = true, .faults = true};
    assert_contains(ORRERY_OK("explore", test_write("w.jsonl", test_random_workload(options))),
                    "0 findings in 9 trials");
    assert_contains(ORRERY_OK("explore", test_source_path("traces/samples/demo.jsonl")),
                    "0 findings");
}

static const struct {
    const char *words[4], *message;
} mistakes[] = {
    {{"./missing"}, "there is no program './missing'"},
    {{"."}, "neither a program"},
    {{"true"}, "made no simulator"},
    {{"--only", "alloc", "true"}, "there is no trial 'alloc'"},
    {{"--seeds", "-1", "true"}, "--seeds must be"},
    {{"--timeout", "soon", "true"}, "give a time such as"},
};

TEST_LOOP(explore_program, explains_a_mistake, G_N_ELEMENTS(mistakes))
{
    const char *const *words = mistakes[_i].words;
    TestRun run = ORRERY("explore", words[0], words[1], words[2]);
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, mistakes[_i].message);
}

TEST(explore_program, the_command_for_a_hang_ends_too)
{
    TestRun run = ORRERY("explore", "--timeout", "50ms", "--", "sleep", "60");
    assert_contains(run.out, "$ orrery explore --only clean --timeout 50ms -- sleep 60\n");
    assert_contains(
        ORRERY("explore", "--only", "clean", "--timeout", "50ms", "--", "sleep", "60").out,
        "hang: ");
}

TEST(explore_program, trials_side_by_side_leave_the_clean_run_s_database)
{
    fetch_example("server");
    test_expect_success(test_spawn((const char *[]){"./server", "replay", "alone.db", NULL}));
    assert_contains(ORRERY_OK("explore", "--jobs", "4", "--faults", "1", "--seeds", "2", "--",
                              "./server", "replay", "explored.db"),
                    "0 findings");
    ck_assert_str_eq(ORRERY_OK("query", "explored.db", "SELECT digest FROM run"),
                     ORRERY_OK("query", "alone.db", "SELECT digest FROM run"));
}
