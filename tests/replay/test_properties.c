/* What holds for every workload, checked on seeded random ones. */
#include "tests/support/program.h"
#include "tests/support/random_workload.h"
#include "tests/support/test.h"

enum {
    SEEDS = 12
};

static const char *workload_file(int seed, double kernel_factor)
{
    return test_write("w.jsonl",
                      test_random_workload((RandomWorkload){.seed = (uint64_t)seed,
                                                            .actions = 200,
                                                            .streams = 1 + seed % 4,
                                                            .steps = 3,
                                                            .waits = true,
                                                            .segments = seed % 2,
                                                            .kernel_factor = kernel_factor}));
}

/* Any call on any stream from any thread, so that inference guesses, and often wrongly. */
static const char *random_trace(int seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    TestProgram *p = test_program_new((TestProgramOptions){.seed = (uint32_t)seed,
                                                           .jitter = 0.9,
                                                           .sync_records = seed % 3 == 0,
                                                           .old_profiler = seed % 3 == 1});
    TestEvent events[4] = {0};
    test_launch(p, 1, "first", 1000);
    for (int i = 0; i < 400; i++) {
        int stream = g_rand_int_range(random, 1, 5);
        TestEvent *event = &events[g_rand_int_range(random, 0, 4)];
        switch (g_rand_int_range(random, 0, 16)) {
        case 0:
        case 1:
            *event = test_record(p, stream);
            break;
        case 2:
        case 3:
            test_stream_wait(p, stream, *event);
            break;
        case 4:
            test_event_sync(p, *event);
            break;
        case 5:
            test_stream_sync(p, stream);
            break;
        case 6:
            test_download(p, stream, 100000, stream % 2);
            break;
        case 7:
            test_hand_off(p, stream - 1);
            break;
        case 8:
            test_launch_graph(p, stream, "node", 3, 9000);
            break;
        default:
            test_operator(p, stream, stream % 2 ? "aten::mm" : "aten::add", "kernel", 40000);
        }
    }
    test_program_finish(p, "t.json");
    return "t.json";
}

static const char *input(int round)
{
    return round % 2 ? random_trace(round / 2) : workload_file(round / 2, 1);
}

/* The rows of `query` on a.db, with b.db attached as `b`. */
static const char *across(const char *query)
{
    return test_sql("a.db", test_keep(g_strconcat("attach 'b.db' as b; ", query, NULL)));
}

TEST_LOOP(properties, an_unchanged_replay_reproduces_the_recording, 2 * SEEDS)
{
    ORRERY_OK("replay", input(_i), "-o", "a.db");
    ck_assert_str_eq(test_sql("a.db",
                              "select count(distinct shift) from ("
                              "select recorded_start_ns - start_ns as shift from command union all "
                              "select recorded_end_ns - end_ns from command union all "
                              "select recorded_end_ns - end_ns from host_call union all "
                              "select recorded_start_ns - start_ns from scope)"),
                     "1");
}

TEST_LOOP(properties, a_factor_of_one_changes_nothing, 2 * SEEDS)
{
    ORRERY_OK("replay", input(_i), "-o", "a.db");
    ORRERY_OK("replay", "a.db", "--scale=kernel=1", "--scale=host=1", "--scale=scope=1",
              "--scale=op=1", "-o", "b.db");
    ck_assert_str_eq(across("select digest = (select digest from b.run) from run"), "1");
}

TEST_LOOP(properties, a_factor_below_one_makes_nothing_end_later, 2 * SEEDS)
{
    static const char *const scales[] = {"kernel=0.6", "host=0.3", "op=0.1", "scope=0"};
    ORRERY_OK("replay", input(_i), "-o", "a.db");
    ORRERY_OK("replay", "a.db", "--scale", scales[_i / 2 % 4], "--scale=kernel=0.99", "-o", "b.db");
    ck_assert_str_eq(across("select sum(y.end_ns > x.end_ns), sum(y.end_ns < x.end_ns) > 0 "
                            "from command x join b.command y using (id)"),
                     "0|1");
    ck_assert_str_eq(across("select sum(y.end_ns > x.end_ns) from host_call x "
                            "join b.host_call y using (id)"),
                     "0");
}

TEST_LOOP(properties, every_stored_dependency_holds, 2 * SEEDS)
{
    ORRERY_OK("replay", input(_i), "--scale=kernel=1.7", "--scale=host=0.4", "--pinned",
              _i % 2 ? "--graph=aten::mm" : "--graph=step", _i % 4 < 2 ? "--drop-sync=*" : "--json",
              "-o", "a.db");
    ck_assert_str_eq(
        test_sql("a.db",
                 "with moment(point, at_ns) as (select 0, 0"
                 " union all select id * 8 + 2, start_ns from call_row"
                 " union all select id * 8 + 3, end_ns from call_row"
                 " union all select id * 8 + 4, start_ns from command_row"
                 " union all select id * 8 + 5, end_ns from command_row) "
                 "select sum(b.at_ns >= a.at_ns + lag_ns) = (select count(*) from dependency) "
                 "from dependency_row join moment a on a.point = from_point "
                 "join moment b on b.point = to_point"),
        "1");
    ck_assert_str_eq(test_sql("a.db",
                              "select sum(end_ns - start_ns) = (select device_span_ns from run) "
                              "from critical_path"),
                     "1");
}

TEST_LOOP(properties, a_what_if_on_a_workload_is_what_it_really_does, SEEDS)
{
    ORRERY_OK("replay", workload_file(_i, 1), "--scale", _i % 2 ? "kernel=0.125" : "kernel=4", "-o",
              "a.db");
    ORRERY_OK("replay", workload_file(_i, _i % 2 ? 0.125 : 4), "-o", "b.db");
    ck_assert_str_eq(across("select sum(x.start_ns <> y.start_ns or x.end_ns <> y.end_ns) "
                            "from command x join b.command y using (id)"),
                     "0");
}

TEST_LOOP(properties, so_is_one_on_its_export, SEEDS)
{
    ORRERY_OK("replay", workload_file(_i, 1), "-o", "a.db");
    ORRERY_OK("export", "a.db", "-o", "export.json");
    ORRERY_OK("replay", "export.json", "--scale", _i % 2 ? "kernel=0.125" : "kernel=4", "-o",
              "a.db");
    ORRERY_OK("replay", workload_file(_i, _i % 2 ? 0.125 : 4), "-o", "b.db");
    double true_ns = (double)test_sql_int("b.db", "select device_span_ns from run");
    ck_assert_double_eq_tol((double)test_sql_int("a.db", "select device_span_ns from run"), true_ns,
                            true_ns / 50);
}
