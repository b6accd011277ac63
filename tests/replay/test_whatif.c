/* Each what-if's selection, its effect on the rows, and its refusals. */
#include "tests/replay/training.h"
#include "tests/support/recording.h"

#define REPLAY(gemm_ns, ...)                                                                       \
    ORRERY_OK("replay", test_training("t.json", gemm_ns, (TestProgramOptions){0}), "-o", "run.db", \
              __VA_ARGS__)

static const char *sql(const char *query)
{
    return test_sql("run.db", query);
}

static const char *kernel_times(void)
{
    return sql("select distinct name, end_ns - start_ns from dispatch order by 1");
}

static int64_t period_ns(void)
{
    return test_sql_int("run.db", "select period_ns from run");
}

TEST(whatif, scales_only_the_kernels_that_match)
{
    REPLAY(100000, "--scale", "kernel:ge*=0.5");
    ck_assert_str_eq(kernel_times(), "gemm|50000;relu|2000");
    ck_assert_str_eq(sql("select recorded_period_ns - period_ns, scenario from run"),
                     "500000|--scale 'kernel:ge*=0.5'");
    ck_assert_str_eq(sql("select distinct recorded_end_ns - recorded_start_ns from dispatch "
                         "where name = 'gemm'"),
                     "100000");
}

TEST(whatif, factors_multiply)
{
    REPLAY(100000, "--scale", "kernel=2", "--scale", "op:aten::relu=3", "--scale",
           "op:forward@0=0.5");
    ck_assert_str_eq(kernel_times(), "gemm|100000;relu|6000");
}

TEST(whatif, scope_scales_the_host_time_inside_it)
{
    REPLAY(100000, "--scale", "scope:load=0.25");
    /* Of load's 1,000,500 ns of thinking, and 6,000 of its copy call, three quarters go. */
    ck_assert_int_eq(
        test_sql_int("run.db", "select recorded_period_ns - period_ns from run") / 10000, 75);
    ck_assert_str_eq(sql("select distinct end_ns - start_ns from scope where name = 'aten::mm'"),
                     "14500");
}

TEST(whatif, host_with_a_glob_scales_those_calls)
{
    REPLAY(1000, "--scale", "host:cudaLaunch*=0.2");
    ck_assert_str_eq(sql("select distinct end_ns - start_ns from host_call "
                         "where name = 'cudaLaunchKernel'"),
                     "1000");
}

TEST(whatif, a_scope_reaches_the_thread_that_it_hands_off_to)
{
    TestProgram *p = test_program_new((TestProgramOptions){0});
    test_operator(p, 7, "aten::mm", "forward_gemm", 1000);
    test_begin(p, "backward");
    test_hand_off(p, 1);
    for (int i = 0; i < 20; i++)
        test_operator(p, 7, "aten::mm", "backward_gemm", 1000);
    test_hand_off(p, 0);
    test_end(p);
    test_operator(p, 7, "aten::add", "update", 1000);
    test_program_finish(p, "t.json");
    ORRERY_OK("replay", "t.json", "--scale", "op:backward=2", "-o", "run.db");
    ck_assert_str_eq(kernel_times(), "backward_gemm|2000;forward_gemm|1000;update|1000");
    ck_assert_str_eq(sql("select count(*) from dependency where kind = 'handoff'"), "2");
}

TEST(whatif, graph_makes_one_segment_and_one_launch_of_each_scope)
{
    REPLAY(3000, "--graph", "forward");
    ck_assert_str_eq(
        sql("select count(*), count(distinct fingerprint), min(commands) from segment"), "4|1|20");
    ck_assert_str_eq(
        sql("select kind, count(*) from host_call where kind like '%launch' group by 1"),
        "graph_launch|4");
    ck_assert_str_eq(sql("select distinct path from attribution where native_op = 'gemm'"),
                     "replayed");
    /* Ten layers of 5 us, and 19 gaps of half the assumed 1 us. */
    ck_assert_str_eq(sql("select distinct end_ns - start_ns from segment"), "59500");
    ck_assert_str_eq(sql("select distinct operator from dispatch where name = 'gemm'"), "aten::mm");
}

TEST(whatif, a_blocking_call_splits_a_graph_unless_it_is_dropped)
{
    TestProgram *p = test_program_new((TestProgramOptions){0});
    test_begin(p, "model");
    for (int half = 0; half < 2; half++) {
        for (int i = 0; i < 5; i++)
            test_operator(p, 7, "aten::mm", "gemm", 50000);
        test_stream_sync(p, 7);
    }
    test_end(p);
    test_program_finish(p, "t.json");
    ORRERY_OK("replay", "t.json", "--graph", "model", "-o", "run.db");
    ck_assert_str_eq(sql("select commands from segment"), "5;5");
    ORRERY_OK("replay", "t.json", "--graph", "model", "--drop-sync", "cudaStreamSynchronize", "-o",
              "run.db");
    ck_assert_str_eq(sql("select commands from segment"), "10");
}

TEST(whatif, drop_sync_frees_only_the_calls_in_its_scopes)
{
    REPLAY(200000, "--drop-sync", "aten::item");
    ck_assert_str_eq(sql("select distinct operator from host_call where blocked_ns > 0"), "load");
}

TEST(whatif, pinned_copies_return_at_once_at_the_links_rate)
{
    REPLAY(100000, "--pinned");
    ck_assert_str_eq(sql("select distinct pageable, end_ns - start_ns from upload"), "0|101500");
    ck_assert_str_eq(sql("select distinct name from host_call where blocked_ns > 0"),
                     "cudaStreamSynchronize");
}

TEST(whatif, pinned_copies_take_a_known_devices_rate)
{
    const char *trace = test_read(test_training("t.json", 1000, (TestProgramOptions){0}));
    test_write("t.json",
               test_keep(g_strconcat(
                   "{\"deviceProperties\": [{\"id\": 0, \"name\": \"NVIDIA H100 80GB HBM3\"}], ",
                   trace + 1, NULL)));
    ORRERY_OK("replay", "t.json", "--pinned", "-o", "run.db");
    /* 1.2 MB at 51.2 GB/s, and 1.5 us. */
    ck_assert_str_eq(sql("select distinct end_ns - start_ns from upload"), "24938");
}

TEST(whatif, new_what_ifs_on_a_database_replace_the_old)
{
    REPLAY(100000, "--json");
    const char *unchanged = sql("select digest from run");
    REPLAY(100000, "--graph", "forward", "--pinned", "--scale", "host=0.5", "--drop-sync", "*");
    int64_t changed_ns = period_ns();
    ORRERY_OK("replay", "run.db", "-o", "run.db");
    ck_assert_str_eq(sql("select digest from run"), unchanged);
    ck_assert_int_gt(period_ns(), changed_ns);
}

static const struct {
    const char *flag;
    const char *says;
} refusals[] = {
    {"--scale=kernel", "there is no factor"},
    {"--scale=kernel=-1", "from 0 to a million"},
    {"--scale=kernel=nan", "from 0 to a million"},
    {"--scale=kernel=inf", "from 0 to a million"},
    {"--scale=kernel=0x2", "from 0 to a million"},
    {"--scale=kernal=2", "WHAT is kernel, copy"},
    {"--scale=kernel:=2", "the glob is empty"},
    {"--scale=kernel@x=2", "the rank must be"},
    {"--scale=kernel@3=2", "there is no rank 3; the ranks are 0"},
    {"--scale=kernel:gem=2", "The nearest are \"gemm\""},
    {"--scale=op:aten::m=2", "\"aten::mm\""},
    {"--scale=collective=2", "the run has no collective"},
    {"--graph=forwards", "\"forward\""},
    {"--drop-sync=item", "\"aten::item\""},
    {"--step=iteration", "no scope matches"},
    {"--steps=9:", "the run has 4"},
    {"--steps=a:b", "write A:B"},
    {"--memory=lots", "such as 24GiB"},
};

TEST_LOOP(whatif, refuses_with_the_remedy, G_N_ELEMENTS(refusals))
{
    TestRun run = ORRERY("replay", test_training("t.json", 1000, (TestProgramOptions){0}),
                         refusals[_i].flag, "-o", "run.db");
    ck_assert_int_eq(run.status, 2);
    assert_contains(g_strdelimit((char *)run.err, "'", '"'), refusals[_i].says);
    ck_assert(!g_file_test("run.db", G_FILE_TEST_EXISTS));
}

TEST(whatif, a_workload_file_fits_the_memory_that_its_own_device_would_need)
{
    test_write("w.jsonl", "{\"op\": \"alloc\", \"buffer\": \"a\", \"bytes\": 3}\n"
                          "{\"op\": \"alloc\", \"buffer\": \"b\", \"bytes\": 3}\n");
    const char *fit = "select fits from memory_fit";
    ORRERY_OK("replay", "w.jsonl", "--memory", "6", "-o", "run.db");
    ck_assert_str_eq(test_sql("run.db", fit), "1");
    ORRERY_OK("replay", "w.jsonl", "--memory", "5", "-o", "run.db");
    ck_assert_str_eq(test_sql("run.db", fit), "0");
}

/* Capturing nothing adds the names of a diagnostic, which the selector has never seen. */
TEST(whatif, a_graph_of_no_scope_lists_only_scopes)
{
    test_write("w.jsonl", "{\"op\": \"begin\", \"scope\": \"decode\"}\n"
                          "{\"op\": \"dispatch\", \"kernel\": \"k\", \"ns\": 5}\n"
                          "{\"op\": \"end\"}\n");
    assert_contains(ORRERY("replay", "w.jsonl", "--graph", "nothing").err,
                    "nearest are 'decode'\n");
}

TEST(graph, leaves_a_queue_that_ran_over_as_it_was)
{
    test_write("w.jsonl",
               test_json("{'op':'device','queue_depth':1,'submit_ns':10}\n"
                         "{'op':'fence_reserve','fence':'f'}\n"
                         "{'op':'stream_wait','fence':'f'}\n"
                         "{'op':'dispatch','kernel':'k','ns':100}\n"
                         "{'op':'begin','scope':'g'}\n"
                         "{'op':'dispatch','kernel':'k','ns':100}\n"
                         "{'op':'end'}\n"
                         "{'op':'dispatch','kernel':'k','ns':100,'stream':'t','fence':'f'}\n"));
    ORRERY_OK("replay", "w.jsonl", "--graph", "g", "-o", "run.db");
    ck_assert_int_eq(test_sql_int("run.db", "select device_span_ns from run"), 300);
}
