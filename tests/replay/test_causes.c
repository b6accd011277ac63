/* Inference, judged by prediction: each program is recorded once, replayed under a change, and
 * compared with the same program really run with that change. */
#include "tests/support/program.h"
#include "tests/support/test.h"

enum {
    MAIN = 7,
    COPIES = 13,
    SIDE = 20,
    STEPS = 4
};

static void layers(TestProgram *p, int stream, int count, int64_t ns)
{
    for (int i = 0; i < count; i++)
        test_operator(p, stream, "aten::mm", "gemm", ns + ns * (i % 3) / 4);
}

static void item(TestProgram *p)
{
    test_begin(p, "aten::item");
    test_download(p, MAIN, 4, true);
    test_stream_sync(p, MAIN);
    test_end(p);
}

static void launch_bound(TestProgram *p)
{
    layers(p, MAIN, 60, 4000);
}

static void synchronizes(TestProgram *p)
{
    test_think(p, 900000);
    layers(p, MAIN, 30, 90000);
    item(p);
}

static void fills_the_queue(TestProgram *p)
{
    layers(p, MAIN, 700, 60000);
}

static void nearly_fills_the_queue(TestProgram *p)
{
    layers(p, MAIN, 1500, 20000);
    test_think(p, 25000000);
}

static void hands_off(TestProgram *p)
{
    layers(p, MAIN, 20, 70000);
    test_hand_off(p, 1);
    layers(p, MAIN, 40, 70000);
    test_hand_off(p, 0);
    layers(p, MAIN, 5, 30000);
    item(p);
}

/* The main thread stirs during the hand-off, as it does for a gradient that lives on the CPU. */
static void hands_off_and_stirs(TestProgram *p)
{
    layers(p, MAIN, 20, 70000);
    test_hand_off(p, 1);
    for (int i = 0; i < 3; i++) {
        layers(p, MAIN, 15, 70000);
        test_aside(p, 0, "torch::autograd::AccumulateGrad");
    }
    layers(p, MAIN, 15, 70000);
    item(p);
    test_hand_off(p, 0);
    layers(p, MAIN, 20, 30000);
}

static void polls(TestProgram *p)
{
    test_think(p, 400000);
    layers(p, MAIN, 30, 100000);
    test_poll(p, test_record(p, MAIN));
}

static void overlaps_buckets(TestProgram *p)
{
    TestEvent reduced[4];
    for (int i = 0; i < 4; i++) {
        layers(p, MAIN, 10, 150000);
        test_stream_wait(p, SIDE, test_record(p, MAIN));
        test_all_reduce(&p, 1, SIDE, 900000);
        reduced[i] = test_record(p, SIDE);
    }
    layers(p, MAIN, 10, 150000);
    for (int i = 0; i < 4; i++)
        test_stream_wait(p, MAIN, reduced[i]);
    layers(p, MAIN, 3, 50000);
    item(p);
}

static void prefetches(TestProgram *p)
{
    test_upload(p, COPIES, 12000000, false);
    TestEvent copied = test_record(p, COPIES);
    layers(p, MAIN, 16, 100000);
    test_stream_wait(p, MAIN, copied);
    layers(p, MAIN, 16, 100000);
    item(p);
}

static void prefetches_two_ahead(TestProgram *p)
{
    TestEvent copied[6];
    for (int i = 0; i < 6 + 2; i++) {
        if (i < 6) {
            test_upload(p, COPIES, 3000000, false);
            copied[i] = test_record(p, COPIES);
        }
        if (i >= 2) {
            test_stream_wait(p, MAIN, copied[i - 2]);
            layers(p, MAIN, 8, 100000);
        }
    }
    item(p);
}

static void forks_and_joins(TestProgram *p)
{
    layers(p, MAIN, 5, 100000);
    TestEvent fork = test_record(p, MAIN);
    test_stream_wait(p, COPIES, fork);
    test_stream_wait(p, SIDE, fork);
    test_upload(p, COPIES, 4000000, false);
    layers(p, SIDE, 6, 100000);
    test_stream_wait(p, MAIN, test_record(p, COPIES));
    test_stream_wait(p, MAIN, test_record(p, SIDE));
    layers(p, MAIN, 5, 100000);
    item(p);
}

static void syncs_another_stream(TestProgram *p)
{
    test_upload(p, COPIES, 24000000, false);
    layers(p, MAIN, 10, 50000);
    test_stream_sync(p, COPIES);
    layers(p, MAIN, 10, 50000);
    item(p);
}

static void syncs_an_earlier_event(TestProgram *p)
{
    layers(p, MAIN, 10, 100000);
    TestEvent halfway = test_record(p, MAIN);
    layers(p, MAIN, 10, 100000);
    test_event_sync(p, halfway);
    test_think(p, 800000);
}

static void frees(TestProgram *p)
{
    layers(p, MAIN, 20, 80000);
    test_drain(p, "cudaFree");
    test_think(p, 600000);
}

static void blocks_unannounced(TestProgram *p)
{
    layers(p, MAIN, 20, 80000);
    test_drain(p, "cudaHostAlloc");
    test_think(p, 600000);
}

static void uploads_pageable(TestProgram *p)
{
    test_think(p, 500000);
    test_upload(p, MAIN, 6000000, true);
    layers(p, MAIN, 20, 80000);
}

static void replays_a_graph(TestProgram *p)
{
    test_think(p, 300000);
    test_launch_graph(p, MAIN, "attention", 64, 15000);
    test_download(p, MAIN, 256, false);
    test_event_sync(p, test_record(p, MAIN));
}

static void is_watched(TestProgram *p)
{
    for (int i = 0; i < 10; i++) {
        layers(p, MAIN, 3, 90000);
        test_watchdog_query(p);
    }
    item(p);
}

/* ROCm records the download of an .item() as a copy within the device. */
static void reads_an_item_on_rocm(TestProgram *p)
{
    test_think(p, 900000);
    layers(p, MAIN, 30, 90000);
    test_blocking_copy(p, MAIN, "hipMemcpyWithStream", "Memcpy DtoD (Device -> Device)", 3000);
}

static void copies_within_the_host(TestProgram *p)
{
    test_think(p, 900000);
    layers(p, MAIN, 30, 90000);
    test_blocking_copy(p, MAIN, "cudaMemcpyAsync", "Memcpy HtoH (Pinned -> Pinned)", 3000);
}

static void spins_on_memory(TestProgram *p)
{
    layers(p, MAIN, 20, 200000);
    test_launch(p, MAIN, "notify", 10000);
    test_spin(p, test_record(p, MAIN));
    test_launch(p, MAIN, "dispatch", 50000);
    test_think(p, 700000);
}

static void spins_past_another_stream(TestProgram *p)
{
    layers(p, MAIN, 20, 200000);
    TestEvent event = test_record(p, MAIN);
    test_launch(p, COPIES, "beside", 10000);
    test_spin(p, event);
    test_launch(p, MAIN, "dispatch", 50000);
    test_think(p, 700000);
}

static void shares_a_copy_engine(TestProgram *p)
{
    for (int i = 0; i < 12; i++)
        test_upload(p, COPIES + i % 3, 120000, false);
    test_drain(p, "cudaDeviceSynchronize");
    layers(p, MAIN, 2, 20000);
}

static const struct {
    const char *name;
    void (*step)(TestProgram *program);
    bool old_profiler;
} programs[] = {
#define PROGRAM(step)                                                                              \
    {                                                                                              \
#step, step, false                                                                         \
    }
    PROGRAM(launch_bound),
    PROGRAM(synchronizes),
    PROGRAM(fills_the_queue),
    PROGRAM(nearly_fills_the_queue),
    PROGRAM(hands_off),
    PROGRAM(hands_off_and_stirs),
    PROGRAM(polls),
    PROGRAM(overlaps_buckets),
    PROGRAM(prefetches),
    PROGRAM(prefetches_two_ahead),
    PROGRAM(forks_and_joins),
    PROGRAM(syncs_another_stream),
    PROGRAM(syncs_an_earlier_event),
    PROGRAM(frees),
    PROGRAM(blocks_unannounced),
    PROGRAM(uploads_pageable),
    PROGRAM(replays_a_graph),
    PROGRAM(is_watched),
    PROGRAM(reads_an_item_on_rocm),
    PROGRAM(copies_within_the_host),
    PROGRAM(spins_on_memory),
    PROGRAM(spins_past_another_stream),
    PROGRAM(shares_a_copy_engine),
    {"overlaps_buckets, unlogged records", overlaps_buckets, true},
    {"prefetches, unlogged records", prefetches, true},
};

static const struct {
    const char *flag;
    TestProgramOptions options;
} changes[] = {
    {"--scale=kernel=0.2", {.kernel = 0.2}},
    {"--scale=kernel=0.6", {.kernel = 0.6}},
    {"--scale=kernel=5", {.kernel = 5}},
    {"--scale=host=0.3", {.host = 0.3}},
    {"--scale=host=4", {.host = 4}},
    {"--scale=copy=6", {.copy = 6}},
    {"--scale=collective=4", {.collective = 4}},
    {"--drop-sync=*", {.no_syncs = true}},
    {"--pinned", {.pinned = true}},
};

static int64_t run(int index, TestProgramOptions options, const char *path)
{
    options.jitter = 0.1;
    options.old_profiler = programs[index].old_profiler;
    TestProgram *program = test_program_new(options);
    for (int step = 0; step < STEPS; step++) {
        test_begin_step(program);
        programs[index].step(program);
        test_end(program);
    }
    return test_program_finish(program, path);
}

static void check_predictions(int index, bool sync_records)
{
    int64_t recorded_ns = run(index, (TestProgramOptions){.sync_records = sync_records}, "t.json");
    ORRERY_OK("replay", "t.json", "-o", "same.db");
    ck_assert_int_eq(test_sql_int("same.db", "select device_span_ns from run"), recorded_ns);
    ck_assert_int_lt(test_sql_int("same.db", "select unexplained_ns from run"), recorded_ns / 50);

    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        int64_t true_ns = run(index, changes[i].options, NULL);
        TestRun replay = ORRERY("replay", "same.db", changes[i].flag, "-o", "changed.db");
        if (replay.status == 2 && strstr(replay.err, "the run has no")) {
            ck_assert_int_eq(true_ns, recorded_ns);
            continue;
        }
        int64_t predicted_ns = test_sql_int("changed.db", "select device_span_ns from run");
        double error = (double)(predicted_ns - true_ns) / (double)true_ns;
        if (g_getenv("ORRERY_SHOW_ERRORS"))
            g_printerr("%+.2f%%\t%s\t%s\n", 100 * error, programs[index].name, changes[i].flag);
        ck_assert_msg(ABS(error) < 0.02, "%s under %s is off by %.1f%%", programs[index].name,
                      changes[i].flag, 100 * error);
    }
}

TEST_LOOP(causes, are_inferred_from_an_ordinary_trace, G_N_ELEMENTS(programs))
{
    check_predictions(_i, false);
}

TEST_LOOP(causes, are_read_from_sync_records, G_N_ELEMENTS(programs))
{
    check_predictions(_i, true);
}

TEST(causes, say_whether_they_were_inferred)
{
    const char *sql = "select inferred, count(*) from dependency where kind = 'stream_wait'";
    int index = 0;
    while (programs[index].step != prefetches)
        index++;
    run(index, (TestProgramOptions){0}, "plain.json");
    run(index, (TestProgramOptions){.sync_records = true}, "records.json");
    ORRERY_OK("replay", "plain.json", "-o", "plain.db");
    ORRERY_OK("replay", "records.json", "-o", "records.db");
    ck_assert_str_eq(test_sql("plain.db", sql), "1|4");
    ck_assert_str_eq(test_sql("records.db", sql), "0|4");
}
