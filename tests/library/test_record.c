/* A simulator's database: its steps, and that a replay of it gives the same run or a changed one.
 */
#include "tests/library/kit.h"

#define COSTS                                                                                      \
    "submit_ns=50 query_ns=7 alloc_ns=30 latency_ns=20 gap_ns=9 graph_gap_ns=2 wake_ns=11 "        \
    "upload_bytes_per_s=1GB download_bytes_per_s=2GB copy_bytes_per_s=4GB"

enum {
    STREAMS = 3,
    BUFFERS = 4,
    SIZE = 400
};

typedef struct {
    GRand *random;
    int64_t factor; /* of every kernel's time */
    orr_stream streams[STREAMS];
    orr_buffer buffers[BUFFERS];
    orr_fence fence;
} Program;

static int below(const Program *program, int limit)
{
    return g_rand_int_range(program->random, 0, limit);
}

static void encode_kernels(const Program *program, orr_stream stream)
{
    for (int count = 1 + below(program, 3); count > 0; count--) {
        orr_buffer buffer = program->buffers[below(program, BUFFERS)];
        int64_t duration_ns = program->factor * below(program, 400);
        OK(ENCODE(stream, .name = "k", .duration_ns = duration_ns, BINDINGS(READS(buffer))));
    }
}

static void act(Program *program, bool polls)
{
    orr_stream stream = program->streams[below(program, STREAMS)];
    orr_transfer transfers[2];
    for (int i = 0; i < 2; i++)
        transfers[i] = (orr_transfer){program->buffers[below(program, BUFFERS)], .bytes = SIZE,
                                      .no_data = true};
    int action = below(program, polls ? 13 : 12);
    if (action < 3) {
        encode_kernels(program, stream);
        program->fence = submit(stream, NULL);
    } else if (action < 5) {
        program->fence =
            DISPATCH(stream, .op = ORR_OP_REPLAY, .program = "p", .invocation = &(orr_work){1, 1},
                     .duration_ns = action == 3 ? 0 : 90);
    } else if (action == 5) {
        DISPATCH(stream, .op = ORR_OP_UPLOAD, .transfer = transfers[0]);
    } else if (action == 6) {
        OK((below(program, 2) ? orr_upload : orr_download)(sim, transfers, 2));
    } else if (action == 7) {
        OK(orr_stream_wait(sim, stream, program->fence));
    } else if (action == 8) {
        OK(orr_wait(sim, program->fence));
    } else if (action == 9) {
        OK(orr_synchronize(sim, stream));
    } else if (action == 10) {
        OK(orr_think(sim, below(program, 300)));
    } else if (action == 11) {
        OK(orr_free(sim, buffer_of(SIZE)));
    } else {
        while (state_of(program->fence) == ORR_FENCE_PENDING)
            continue;
    }
}

static void record(const char *database, uint32_t seed, int64_t factor, bool polls)
{
    start_with((orr_options){.settings = COSTS, .database = database});
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Program program = {.random = random, .factor = factor};
    for (int i = 0; i < STREAMS; i++)
        program.streams[i] = new_stream(NULL);
    for (int i = 0; i < BUFFERS; i++)
        program.buffers[i] = buffer_of(SIZE);
    OK(orr_encode_capture(sim, MAIN, &(orr_capture){.program = "p"}));
    encode_kernels(&program, MAIN);
    program.fence = submit(MAIN, NULL);
    for (int step = 0; step < 4; step++) {
        OK(orr_scope_begin(sim, "step", true));
        for (int i = 0; i < 30; i++)
            act(&program, polls);
        OK(orr_scope_end(sim));
    }
    OK(orr_shutdown(sim));
}

static void assert_same(const char *database, const char *other, const char *sql)
{
    g_auto(GStrv) ours = g_strsplit(test_sql(database, sql), ";", -1);
    g_auto(GStrv) theirs = g_strsplit(test_sql(other, sql), ";", -1);
    ck_assert_uint_eq(g_strv_length(ours), g_strv_length(theirs));
    for (size_t i = 0; ours[i]; i++)
        ck_assert_msg(g_str_equal(ours[i], theirs[i]), "%s: %s, not %s", sql, ours[i], theirs[i]);
}

static void assert_same_timeline(const char *database, const char *other)
{
    assert_same(database, other, "select id, name, start_ns, end_ns from host_call order by id");
    assert_same(database, other, "select id, start_ns, end_ns from command order by id");
    assert_same(database, other, "select id, start_ns, end_ns from scope order by id");
    assert_same(database, other, "select period_ns from step");
}

TEST_LOOP(record, a_replay_gives_the_same_timeline_and_digest, 6)
{
    record("run.db", (uint32_t)_i, 1, true);
    ORRERY_OK("replay", "run.db", "-o", "again.db");
    assert_same_timeline("again.db", "run.db");
    assert_same("again.db", "run.db", "select * from memory order by id");
    assert_same("again.db", "run.db", "select digest, device_span_ns, unexplained_ns from run");
}

TEST_LOOP(record, a_what_if_predicts_the_changed_program, 6)
{
    record("run.db", (uint32_t)_i, 2, false);
    record("changed.db", (uint32_t)_i, _i % 2 ? 1 : 6, false);
    ORRERY_OK("replay", "run.db", "-o", "predicted.db", "--scale",
              _i % 2 ? "kernel:k=0.5" : "kernel:k=3");
    assert_same_timeline("predicted.db", "changed.db");
}

TEST(record, shutdown_completes_what_is_still_open)
{
    start_with((orr_options){.settings = "submit_ns=10", .database = "run.db"});
    OK(orr_scope_begin(sim, "decode", true));
    OK(orr_scope_begin(sim, "attention", false));
    DISPATCH(MAIN, .name = "k", .duration_ns = 100);
    OK(orr_note(sim, "request", "r1", "first token", 3));
    OK(orr_diagnose(sim, "odd", "something odd"));
    assert_sql("select count(*) from command", "0");
    ck_assert_str_eq(test_sql("run.db", "select partial from run"), "1");
    OK(orr_shutdown(sim));

    assert_sql("select name, parent_id, end_ns from scope order by id",
               "decode|null|10;attention|1|10");
    assert_sql("select name, period_ns from step", "decode|100");
    assert_sql("select time_ns, subject, text, value from note where kind = 'request'",
               "10|r1|first token|3");
    assert_sql("select kind, message from diagnostic", "odd|something odd");
    ck_assert_str_eq(test_sql("run.db", "select format, partial, device_span_ns from run"),
                     "library|0|100");
}

TEST(record, a_simulator_that_did_nothing_has_a_whole_database)
{
    start_with((orr_options){.database = "run.db"});
    OK(orr_shutdown(sim));
    ck_assert_str_eq(test_sql("run.db", "select partial from run"), "0");
}

static int ignore_row(size_t count G_GNUC_UNUSED, const char *const *names G_GNUC_UNUSED,
                      const char *const *values G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return 0;
}

TEST(record, sql_only_reads)
{
    start(NULL);
    buffer_of(1);
    static const char *const refused[] = {
        "delete from allocation_row", "commit", "selec 1", "", "pragma query_only = 1",
        "select 1; select 2"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        EXPECT(ORR_INVALID, orr_sql(sim, refused[i], ignore_row, NULL));
    buffer_of(1);
    assert_sql("select count(*) from allocation", "2");

    start_with((orr_options){0});
    EXPECT(ORR_UNSUPPORTED, orr_sql(sim, "select 1", ignore_row, NULL));
}

TEST(record, only_a_run_database_is_replaced)
{
    orr_sim *failed = NULL;
    EXPECT(ORR_IO,
           orr_create(&(orr_options){.database = test_write("notes.txt", "mine")}, &failed));
    assert_contains(orr_last_error(failed)->message, "notes.txt");
    EXPECT(ORR_CONTRACT, orr_think(failed, 1));
    orr_destroy(failed);
    ck_assert_str_eq(test_read("notes.txt"), "mine");

    EXPECT(ORR_INVALID, orr_create(&(orr_options){.device = "?", .database = "run.db"}, &failed));
    orr_destroy(failed);
    ck_assert(!g_file_test("run.db", G_FILE_TEST_EXISTS));
}
