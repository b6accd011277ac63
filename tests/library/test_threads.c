/* Host threads: each has its own time, and the system's scheduling decides nothing. */
#include "tests/library/kit.h"

typedef struct {
    orr_thread handle;
    void (*body)(void);
    GThread *thread;
} Worker;

static orr_fence fence;
static orr_buffer buffer;

/* It leaves by exiting. */
static void *work(void *data)
{
    const Worker *worker = data;
    g_usleep((gulong)g_random_int_range(0, 2000));
    OK(orr_thread_enter(sim, worker->handle));
    worker->body();
    return NULL;
}

static void spawn(Worker *worker, const char *name, void (*body)(void))
{
    worker->body = body;
    OK(orr_thread_add(sim, name, &worker->handle));
    worker->thread = g_thread_new(name, work, worker);
}

static void join(Worker *worker)
{
    OK(orr_thread_join(sim, worker->handle));
    g_thread_join(worker->thread);
}

static void think_and_launch(void)
{
    OK(orr_scope_begin(sim, "loop", false));
    for (int i = 0; i < 2; i++) {
        OK(orr_think(sim, 100));
        OK(TRY_DISPATCH(MAIN, .name = "k", .duration_ns = 1));
    }
    OK(orr_scope_end(sim));
}

TEST_LOOP(threads, think_side_by_side_and_in_a_fixed_order, 8)
{
    start_with((orr_options){.settings = "submit_ns=10", .database = "run.db"});
    Worker a, b;
    spawn(&a, "a", think_and_launch);
    spawn(&b, "b", think_and_launch);
    think_and_launch();
    join(&a);
    join(&b);
    ck_assert_int_eq(orr_now(sim), 220);
    OK(orr_shutdown(sim));
    assert_sql("select t.name, h.start_ns from command c join host_call h on h.id = c.call_id "
               "join thread t on t.id = h.thread_id order by c.id",
               "host|100;a|100;b|100;host|210;a|210;b|210");
    assert_sql("select thread, parent_id, start_ns, end_ns from scope",
               "1|null|0|220;2|null|0|220;3|null|0|220");
    ORRERY_OK("replay", "run.db", "-o", "again.db");
    ck_assert_str_eq(test_sql("again.db", "select digest from run"),
                     test_sql("run.db", "select digest from run"));
}

static void submit_late(void)
{
    OK(orr_think(sim, 500));
    OK(ENCODE(MAIN, .name = "k", .duration_ns = 20));
    OK(TRY_SUBMIT(MAIN, .fence = fence));
}

TEST(threads, wait_for_a_fence_that_another_submits_later)
{
    start("wake_ns=3");
    OK(orr_fence_reserve(sim, &fence));
    Worker worker;
    spawn(&worker, "late", submit_late);
    OK(orr_wait(sim, fence));
    ck_assert_int_eq(orr_now(sim), 523);
    join(&worker);
    assert_count(ORR_COUNT_DEADLOCKS, 0);
}

static void wait_in_vain(void)
{
    EXPECT(ORR_INDETERMINATE, orr_wait(sim, fence));
    assert_contains(LAST->message, "fence 1 has no batch");
}

TEST(threads, that_all_wait_in_vain_are_told_so)
{
    start(NULL);
    OK(orr_fence_reserve(sim, &fence));
    Worker worker;
    spawn(&worker, "stuck", wait_in_vain);
    wait_in_vain();
    join(&worker);
    submit_late(); /* the waits that were given up now end, and wake nobody */
    OK(orr_wait(sim, fence));
    ck_assert_int_eq(orr_now(sim), 520);
}

static void take_things_away(void)
{
    OK(orr_think(sim, 5));
    OK(orr_fence_release(sim, fence));
    OK(orr_free(sim, buffer));
    EXPECT(ORR_CONTRACT, orr_shutdown(sim));
}

TEST_LOOP(threads, may_free_what_another_is_waiting_for, 3)
{
    start(NULL);
    buffer = buffer_with(BYTES(7));
    fence = DISPATCH(MAIN, .name = "k", .duration_ns = 100, BINDINGS(READS(buffer)));
    Worker worker;
    spawn(&worker, "thief", take_things_away);
    uint8_t byte = 7 * (_i != 1);
    if (_i == 0)
        OK(orr_wait(sim, fence));
    else if (_i == 1)
        OK(orr_download(sim, &(orr_transfer){buffer, .to = &byte, .bytes = 1}, 1));
    else
        EXPECT(ORR_FREED, orr_check(sim, &(orr_binding)READS(buffer), 1, true));
    ck_assert_int_eq(byte, 7);
    join(&worker);
    ck_assert_uint_eq(pool(ORR_POOL_ALL).used_bytes, 0);
}

TEST(threads, the_main_one_can_leave_and_block_outside)
{
    start_with((orr_options){.database = "run.db"});
    Worker worker;
    spawn(&worker, "a", think_and_launch);
    OK(orr_thread_leave(sim));
    g_thread_join(worker.thread);
    DISPATCH(new_stream("after"), .name = "after", .duration_ns = 1);
    OK(orr_shutdown(sim));
    static const char start_ns[] = "select start_ns from command where name = 'after'";
    assert_sql(start_ns, "200");
    ORRERY_OK("replay", "run.db", "--scale", "scope:loop=3", "-o", "slow.db");
    ck_assert_str_eq(test_sql("slow.db", start_ns), "600");
}

TEST(threads, shutting_down_joins_them)
{
    start(NULL);
    Worker worker;
    spawn(&worker, "a", think_and_launch);
    OK(orr_shutdown(sim));
    g_thread_join(worker.thread);
    assert_sql("select count(*) from command", "2");
}

static void force_pending(void)
{
    OK(orr_think(sim, 5));
    OK(orr_force(sim, fence.id, ORR_FORCE_PENDING, NULL));
}

TEST(threads, may_force_a_fence_that_another_is_waiting_for)
{
    start(NULL);
    fence = DISPATCH(MAIN, .name = "k", .duration_ns = 100);
    Worker worker;
    spawn(&worker, "fault", force_pending);
    EXPECT(ORR_INDETERMINATE, orr_wait(sim, fence));
    assert_contains(LAST->message, "held pending");
    join(&worker);
}

static void wait_and_think(void)
{
    OK(orr_wait(sim, fence));
    OK(orr_think(sim, 50));
}

TEST_LOOP(threads, one_that_is_held_has_not_left, 8)
{
    start(NULL);
    fence = DISPATCH(MAIN, .name = "k", .duration_ns = 100);
    OK(orr_hold(sim, ORR_HOLD_WAIT, ORR_HOLD_ARM, NULL));
    Worker worker;
    spawn(&worker, "held", wait_and_think);
    OK(orr_hold(sim, ORR_HOLD_WAIT, ORR_HOLD_AWAIT, NULL));
    for (int i = 0; i < 20; i++) {
        OK(orr_think(sim, 10));
        g_usleep(50);
    }
    EXPECT(ORR_INDETERMINATE, orr_thread_join(sim, worker.handle));
    assert_contains(LAST->message, "is held");
    OK(orr_hold(sim, ORR_HOLD_WAIT, ORR_HOLD_RELEASE, NULL));
    join(&worker);
    ck_assert_int_eq(orr_now(sim), 250);
    assert_sql("select name, start_ns, end_ns from host_call where thread_id = 2 order by id",
               "orr_wait|200|200;orr_thread_leave|250|250");
}

static void wait_until_shutdown(void)
{
    EXPECT(ORR_CONTRACT, orr_wait(sim, fence));
}

TEST(threads, shutting_down_lets_a_held_one_go)
{
    start(NULL);
    fence = DISPATCH(MAIN, .name = "k", .duration_ns = 100);
    OK(orr_hold(sim, ORR_HOLD_WAIT, ORR_HOLD_ARM, NULL));
    Worker worker;
    spawn(&worker, "held", wait_until_shutdown);
    OK(orr_shutdown(sim));
    g_thread_join(worker.thread);
}

static void *think_as_main(void *data G_GNUC_UNUSED)
{
    for (int i = 0; i < 200; i++) {
        OK(orr_think(sim, 1));
        OK(orr_thread_leave(sim));
    }
    return NULL;
}

TEST(threads, of_the_system_may_share_the_main_one)
{
    start(NULL);
    Worker worker;
    spawn(&worker, "a", think_and_launch);
    GThread *twin = g_thread_new(NULL, think_as_main, NULL);
    think_as_main(NULL);
    g_thread_join(twin);
    join(&worker);
    ck_assert_int_ge(orr_now(sim), 400);
}

static TestRun replay_lines(const char *lines)
{
    const char *text = test_keep(g_strdelimit(g_strdup(lines), "'", '"'));
    return ORRERY("replay", test_write("lines.jsonl", text), "-o", "run.db");
}

static const char *const good_files[] = {
    /* Each has its own scopes. */
    "{'op': 'thread_add', 'thread': 'a'}\n{'op': 'begin', 'scope': 'load'}\n"
    "{'op': 'think', 'ns': 20}\n{'op': 'end', 'scope': 'load'}\n{'op': 'thread_leave'}\n"
    "{'op': 'think', 'ns': 10}\n{'op': 'begin', 'scope': 'step'}\n{'op': 'think', 'ns': 20}\n"
    "{'op': 'end', 'scope': 'step'}",
    /* A batch that is being submitted takes no more commands. */
    "{'op': 'device', 'submit_ns': 10}\n{'op': 'thread_add', 'thread': 'a'}\n"
    "{'op': 'dispatch', 'kernel': 'k', 'fence': 'f'}\n{'op': 'thread_leave'}\n"
    "{'op': 'encode'}\n{'op': 'dispatch', 'kernel': 'k'}\n{'op': 'submit'}",
    /* Nor is its reserved fence on offer. */
    "{'op': 'device', 'submit_ns': 10}\n{'op': 'fence_reserve', 'fence': 'f'}\n"
    "{'op': 'thread_add', 'thread': 'a'}\n{'op': 'dispatch', 'kernel': 'k', 'fence': 'f'}\n"
    "{'op': 'thread_leave'}\n{'op': 'dispatch', 'kernel': 'k', 'fence': 'f'}",
    /* A full queue runs over before a wait is called vain. */
    "{'op': 'device', 'queue_depth': 1}\n{'op': 'fence_reserve', 'fence': 'f'}\n"
    "{'op': 'thread_add', 'thread': 'a'}\n{'op': 'wait', 'fence': 'f'}\n{'op': 'thread_leave'}\n"
    "{'op': 'collective', 'kernel': 'k', 'communicator': 'c', 'rank': 0, 'ranks': 2}\n"
    "{'op': 'dispatch', 'kernel': 'k', 'fence': 'f'}\n"
    "{'op': 'collective', 'kernel': 'k', 'communicator': 'c', 'rank': 1, 'ranks': 2, "
    "'stream': 's'}",
    /* What is imported while a seal moves its bytes is not lost. */
    "{'op': 'device', 'transfer_ns': 10, 'capabilities': ['weight_import']}\n"
    "{'op': 'alloc', 'buffer': 'w', 'bytes': 1, 'usage': 'weights'}\n"
    "{'op': 'thread_add', 'thread': 'a'}\n{'op': 'import', 'buffer': 'w', 'data': [2]}\n"
    "{'op': 'thread_leave'}\n{'op': 'import', 'buffer': 'w', 'data': [1]}\n"
    "{'op': 'import_end', 'seal': true}\n{'op': 'import_end', 'seal': true}\n"
    "{'op': 'download', 'buffer': 'w', 'expect_data': [2]}",
    /* One that waits for a job is inside its engine. */
    "{'op': 'operation', 'operation': 'o', 'ports': [{'type': 'u8', 'shape': [2], "
    "'access': 'write'}]}\n{'op': 'define', 'kernel': 'o', 'fixed_ns': 100}\n"
    "{'op': 'engine_create', 'providers': [{'id': 'p', 'operation': 'o', 'encode_ns': 200}]}\n"
    "{'op': 'plan_create', 'plan': 'p', 'values': [{'name': 'y', 'type': 'u8', 'shape': [2]}], "
    "'nodes': [{'id': 'n', 'operation': 'o', 'values': ['y']}], 'outputs': ['y']}\n"
    "{'op': 'job_submit', 'job': 'j', 'plan': 'p'}\n{'op': 'thread_add', 'thread': 'a'}\n"
    "{'op': 'think', 'ns': 10}\n{'op': 'job_submit', 'job': 'k', 'plan': 'p', 'expect': 'busy'}\n"
    "{'op': 'engine_destroy', 'expect': 'busy'}\n{'op': 'thread_leave'}\n"
    "{'op': 'job_wait', 'job': 'j'}",
};

TEST_LOOP(threads, in_a_workload_file_keep_out_of_each_others_way, G_N_ELEMENTS(good_files))
{
    test_expect_success(replay_lines(good_files[_i]));
}

TEST(threads, a_wait_for_a_buffer_counts_though_another_came_first)
{
    test_expect_success(
        replay_lines("{'op': 'alloc', 'buffer': 'b', 'bytes': 1}\n"
                     "{'op': 'dispatch', 'kernel': 'k', 'writes': ['b'], 'ns': 100}\n"
                     "{'op': 'thread_add', 'thread': 'a'}\n{'op': 'download', 'buffer': 'b'}\n"
                     "{'op': 'thread_leave'}\n{'op': 'think', 'ns': 150}\n"
                     "{'op': 'download', 'buffer': 'b'}"));
    ORRERY_OK("replay", "run.db", "--scale", "kernel=2", "-o", "slow.db");
    ck_assert_str_eq(test_sql("slow.db", "select start_ns from download"), "200;200");
}

TEST(threads, refuse_misuse)
{
    start(NULL);
    orr_thread main_thread = {0};
    EXPECT(ORR_INVALID, orr_thread_enter(sim, main_thread));
    EXPECT(ORR_INVALID, orr_thread_join(sim, main_thread));
    EXPECT(ORR_FREED, orr_thread_enter(sim, (orr_thread){.id = 1}));
    EXPECT(ORR_FOREIGN, orr_thread_join(sim, (orr_thread){1, 12345}));
    EXPECT(ORR_INVALID, orr_thread_add(sim, "a", NULL));
    ck_assert_int_eq(orr_thread_enter(NULL, main_thread), ORR_INVALID);
    OK(orr_thread_leave(sim));
    OK(orr_think(sim, 1));
}

static const struct {
    const char *lines;
    const char *says;
} bad_files[] = {
    {"{'op': 'thread_leave'}", "line 1: this thread_leave has no thread_add before it"},
    {"{'op': 'thread_add', 'thread': 'a'}", "line 1: this thread_add never ends"},
    {"{'op': 'repeat', 'count': 2}\n{'op': 'thread_add', 'thread': 'a'}",
     "line 2: a thread cannot be added within"},
    {"{'op': 'thread_add', 'thread': 'a'}\n{'op': 'shutdown'}\n{'op': 'thread_leave'}",
     "line 2: a thread cannot shut down"},
    {"{'op': 'thread_add', 'thread': 'a'}\n{'op': 'wait', 'fence': 'f'}\n{'op': 'thread_leave'}",
     "line 2:"},
    /* The first failure is the one reported, and not what follows from it. */
    {"{'op': 'thread_add', 'thread': 'a'}\n{'op': 'free', 'buffer': 'b'}\n"
     "{'op': 'fence_reserve', 'fence': 'f'}\n{'op': 'thread_leave'}\n"
     "{'op': 'thread_join', 'thread': 'a'}\n{'op': 'fence_release', 'fence': 'f'}",
     "line 2: no buffer"},
    /* Threads share the limit on work. */
    {"{'op': 'thread_add', 'thread': 'a'}\n{'op': 'repeat', 'count': 200}\n{'op': 'repeat_end'}\n"
     "{'op': 'thread_leave'}\n{'op': 'thread_join', 'thread': 'a'}\n"
     "{'op': 'repeat', 'count': 99999900}\n{'op': 'repeat_end'}",
     "past the limit"},
};

TEST_LOOP(threads, in_a_workload_file_are_checked, G_N_ELEMENTS(bad_files))
{
    TestRun run = replay_lines(bad_files[_i].lines);
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, bad_files[_i].says);
}
