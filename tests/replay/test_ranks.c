/* Several ranks in one simulation. */
#include "tests/support/program.h"
#include "tests/support/test.h"

enum {
    RANKS = 3,
    STEPS = 6
};

typedef struct {
    double kernel[RANKS];
    double collective;
    int64_t clock_ns[RANKS];
    int extra_on_rank_0; /* collectives before the other ranks' recordings begin */
} Cluster;

/* Data parallel training in which rank 1 is the slowest. Returns the longest device span. */
static int64_t train(Cluster cluster, bool write)
{
    TestProgram *ranks[RANKS];
    for (int r = 0; r < RANKS; r++)
        ranks[r] = test_program_new((TestProgramOptions){.rank = r,
                                                         .seed = (uint32_t)r,
                                                         .jitter = 0.2,
                                                         .kernel = cluster.kernel[r],
                                                         .collective = cluster.collective,
                                                         .clock_ns = cluster.clock_ns[r]});
    for (int i = 0; i < cluster.extra_on_rank_0; i++)
        test_all_reduce(ranks, 1, 20, 100000);
    for (int step = 0; step < STEPS; step++) {
        for (int r = 0; r < RANKS; r++) {
            test_begin_step(ranks[r]);
            for (int i = 0; i < 4; i++)
                test_operator(ranks[r], 7, "aten::mm", "gemm", r == 1 ? 900000 : 500000);
            test_stream_wait(ranks[r], 20, test_record(ranks[r], 7));
        }
        test_all_reduce(ranks, RANKS, 20, 700000);
        for (int r = 0; r < RANKS; r++) {
            test_stream_wait(ranks[r], 7, test_record(ranks[r], 20));
            test_operator(ranks[r], 7, "aten::add_", "update", 100000);
            test_stream_sync(ranks[r], 7);
            test_end(ranks[r]);
        }
    }
    g_mkdir_with_parents("ranks", 0700);
    int64_t longest_ns = 0;
    for (int r = 0; r < RANKS; r++) {
        const char *path = test_keep(g_strdup_printf("ranks/%d.json", r));
        int64_t span_ns = test_program_finish(ranks[r], write ? path : NULL);
        longest_ns = MAX(longest_ns, span_ns);
    }
    return longest_ns;
}

static void assert_predicts(const char *scale, Cluster changed)
{
    ORRERY_OK("replay", "ranks", "--scale", scale, "-o", "run.db");
    double true_ns = (double)train(changed, false);
    ck_assert_double_eq_tol((double)test_sql_int("run.db", "select device_span_ns from run"),
                            true_ns, true_ns / 100);
}

TEST(ranks, wait_for_the_slowest)
{
    train((Cluster){0}, true);
    assert_predicts("kernel@0=0.5", (Cluster){.kernel = {0.5}});
    assert_predicts("kernel@1=0.3", (Cluster){.kernel = {0, 0.3}});
    assert_predicts("kernel@2=3", (Cluster){.kernel = {0, 0, 3}});
    assert_predicts("collective=4", (Cluster){.collective = 4});
}

TEST(ranks, the_straggler_is_named)
{
    train((Cluster){0}, true);
    assert_contains(ORRERY_OK("replay", "ranks", "-o", "run.db"), "The straggler is rank 1.");
    ck_assert_str_eq(test_sql("run.db", "select rank, sum(peer_wait_ns) > 0, count(meeting) "
                                        "from command group by 1"),
                     "0|1|6;1|0|6;2|1|6");
    ck_assert_int_eq(test_sql_int("run.db", "select count(*) from diagnostic"), 0);
}

TEST_LOOP(ranks, a_clock_that_disagrees_is_offset, 3)
{
    const int64_t offsets_ns[] = {300000, 4500000, 7000000000};
    train((Cluster){.clock_ns = {0, 0, offsets_ns[_i]}}, true);
    assert_predicts("kernel@1=0.3", (Cluster){.kernel = {0, 0.3}});
    ck_assert_str_eq(test_sql("run.db", "select kind, message like '%rank 2 is put back%' "
                                        "from diagnostic"),
                     "rank_clock|1");
}

TEST(ranks, recordings_may_begin_at_different_collectives)
{
    train((Cluster){.extra_on_rank_0 = 2}, true);
    assert_predicts("kernel@1=0.3", (Cluster){.kernel = {0, 0.3}, .extra_on_rank_0 = 2});
    ck_assert_str_eq(test_sql("run.db", "select kind, count from diagnostic"),
                     "unmatched_collective|2");
}

TEST(ranks, two_files_of_one_rank_are_refused)
{
    train((Cluster){0}, true);
    test_write("earlier.json", test_read("ranks/1.json"));
    train((Cluster){.collective = 2}, true);
    TestRun run = ORRERY("replay", "ranks/1.json", "earlier.json");
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, "rank 1");
}
