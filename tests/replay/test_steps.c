/* Steps, the critical path and idle gaps. */
#include "tests/replay/training.h"
#include "tests/support/test.h"

static const char *training(int64_t gemm_ns)
{
    return test_training("t.json", gemm_ns, (TestProgramOptions){0});
}

TEST(steps, periods_tile_the_device_span)
{
    ORRERY_OK("replay", training(300000), "-o", "run.db");
    ck_assert_str_eq(
        test_sql("run.db", "select name, bound, device_busy_ns from step where step = 1"),
        "ProfilerStep#1|device|3223000");
    ck_assert_str_eq(test_sql("run.db", "select sum(period_ns) = (select device_span_ns from run), "
                                        "count(distinct period_ns) from step"),
                     "1|2");
    ck_assert_str_eq(test_sql("run.db", "select period_ns = device_span_ns from step"), "1;0;0;0");
}

TEST(steps, the_bound_follows_a_what_if)
{
    ORRERY_OK("replay", training(300000), "--scale", "kernel=0.01", "-o", "run.db");
    ck_assert_str_eq(test_sql("run.db", "select distinct bound from step where step > 0"), "host");
}

TEST(steps, can_be_named_and_the_database_remembers)
{
    ORRERY_OK("replay", training(1000), "--step", "forw*", "-o", "run.db");
    ORRERY_OK("replay", "run.db", "-o", "again.db");
    ck_assert_str_eq(test_sql("again.db", "select name, count(*), max(device_busy_ns) from step"),
                     "forward|4|30000");
}

TEST_LOOP(steps, can_be_narrowed, 4)
{
    static const char *const cases[][2] = {
        {"1:3", "1;2"}, {"2:", "2;3"}, {":-3", "0"}, {"-1", "3"}};
    ORRERY_OK("replay", training(1000), "--steps", cases[_i][0], "-o", "run.db");
    ck_assert_str_eq(test_sql("run.db", "select step from step"), cases[_i][1]);
    ck_assert_int_eq(test_sql_int("run.db", "select count(*) from command"), 4 * 22);
}

TEST_LOOP(steps, are_found_by_a_servers_markers, 3)
{
    static const char *const markers[][2] = {
        {"execute_context_1(8)_generation_0(0)", "2"}, {"step[DECODE bs=32]", "2"}, {"other", "1"}};
    TestProgram *p = test_program_new((TestProgramOptions){0});
    for (int i = 0; i < 2; i++)
        test_operator(p, 7, markers[_i][0], "attention", 1000);
    test_program_finish(p, "t.json");
    ORRERY_OK("replay", "t.json", "-o", "run.db");
    ck_assert_str_eq(test_sql("run.db", "select count(*) from step"), markers[_i][1]);
}

TEST(critical_path, tiles_the_device_span_and_names_the_operators)
{
    ORRERY_OK("replay", training(300000), "-o", "run.db");
    ck_assert_str_eq(
        test_sql("run.db", "select sum(end_ns - start_ns) = (select device_span_ns from run), "
                           "sum(start_ns <> before) from (select *, lag(end_ns) over (order by id) "
                           "as before from critical_path)"),
        "1|0");
    ck_assert_int_eq(test_sql_int("run.db", "select sum(end_ns - start_ns) from critical_path "
                                            "where kernel = 'gemm' and cause = 'device'"),
                     4 * 10 * 300000);
    ck_assert_int_eq(test_sql_int("run.db",
                                  "select sum(end_ns - start_ns) / 100000 from critical_path "
                                  "where operator = 'load' and cause = 'host'"),
                     30);
}

TEST(critical_path, every_gap_has_its_cause)
{
    ORRERY_OK("replay", training(300000), "-o", "run.db");
    ck_assert_str_eq(test_sql("run.db", "select distinct kind, idle_cause from command "
                                        "where idle_ns > 0 order by 1, 2"),
                     "download|stream_order;kernel|launch;kernel|stream_order;upload|launch");
}

TEST(critical_path, a_wait_for_nothing_recorded_is_unexplained)
{
    TestProgram *p = test_program_new((TestProgramOptions){0});
    test_launch(p, 7, "first", 50000);
    test_stream_wait(p, 7, (TestEvent){.done_ns = 3000000}); /* another process's event */
    test_launch(p, 7, "second", 50000);
    test_program_finish(p, "t.json");
    assert_contains(ORRERY_OK("replay", "t.json", "-o", "run.db"), "has no known cause");
    ck_assert_str_eq(test_sql("run.db", "select unexplained_ns / 100000 from run"), "19");
    ck_assert_str_eq(test_sql("run.db", "select idle_cause from command where name = 'second'"),
                     "unexplained");
}
