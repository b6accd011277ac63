/* Fences, streams and faults: groups G and L. */
#include "tests/library/kit.h"

/* Submits 10 ns of work on a buffer that is freed at once, so that only the batch holds it. */
static orr_fence work_holding_memory(orr_stream stream)
{
    orr_buffer buffer = buffer_of(1);
    orr_fence fence = DISPATCH(stream, .name = "k", .duration_ns = 10, BINDINGS(WRITES(buffer)));
    OK(orr_free(sim, buffer));
    return fence;
}

static uint64_t held(void)
{
    return pool(ORR_POOL_ALL).live;
}

static void force(uint64_t fence, orr_forced forced)
{
    OK(orr_force(sim, fence, forced, NULL));
}

static void set(orr_switch which, uint64_t value)
{
    OK(orr_switch_set(sim, which, value));
}

TEST(fences, g1_a_stream_runs_its_batches_in_order)
{
    start(NULL);
    ck_assert_int_eq(stream_state(MAIN), ORR_STREAM_READY);
    OK(ENCODE(MAIN, .name = "long", .duration_ns = 100));
    ck_assert_int_eq(stream_state(MAIN), ORR_STREAM_RECORDING);
    ck_assert_uint_eq(submit(MAIN, NULL).id, 1);
    ck_assert_uint_eq(DISPATCH(MAIN, .name = "short", .duration_ns = 1).id, 2);
    ck_assert_int_eq(stream_state(MAIN), ORR_STREAM_SUBMITTED);
    OK(orr_think(sim, 101));
    ck_assert_int_eq(stream_state(MAIN), ORR_STREAM_READY);
    assert_sql("select name, start_ns from dispatch order by id", "long|0;short|100");
    set(ORR_STREAMS_FAILED, 1);
    ck_assert_int_eq(stream_state(MAIN), ORR_STREAM_FAILED);
}

TEST(fences, g2_a_query_costs_its_time_and_sees_what_is_due)
{
    start("query_ns=5");
    orr_fence fence = work_holding_memory(MAIN);
    ck_assert_int_eq(state_of(fence), ORR_FENCE_PENDING);
    ck_assert(orr_now(sim) == 5 && held() == 1 && report_of(fence).elapsed_ns == -1);
    ck_assert_int_eq(state_of(fence), ORR_FENCE_SUCCEEDED);
    ck_assert(orr_now(sim) == 10 && held() == 0 && report_of(fence).elapsed_ns == 10);
}

TEST(fences, g2_a_polling_loop_ends)
{
    start(NULL);
    orr_fence fence = work_holding_memory(MAIN);
    for (int query = 1; query < 1000; query++)
        ck_assert(state_of(fence) == ORR_FENCE_PENDING && orr_now(sim) == 0);
    ck_assert(state_of(fence) == ORR_FENCE_SUCCEEDED && orr_now(sim) == 10);
}

TEST(fences, g3_a_wait_moves_time_and_never_hangs)
{
    start("wake_ns=2");
    orr_fence fence = work_holding_memory(MAIN);
    OK(orr_wait(sim, fence));
    OK(orr_wait(sim, fence));
    ck_assert_int_eq(orr_now(sim), 12);
    force(2, ORR_FORCE_PENDING);
    EXPECT(ORR_INDETERMINATE, orr_wait(sim, work_holding_memory(MAIN)));

    orr_fence promised;
    OK(orr_fence_reserve(sim, &promised));
    EXPECT(ORR_INDETERMINATE, orr_wait(sim, promised));
    assert_contains(LAST->message, "fence 3 has no batch");
}

TEST(fences, g4_a_failure_reaches_each_participant_and_taints_the_writes)
{
    start(NULL);
    orr_buffer in = buffer_of(1);
    orr_buffer out = buffer_of(1);
    OK(ENCODE(MAIN, .name = "k", .duration_ns = 10, BINDINGS(READS(in), WRITES(out))));
    orr_fence fence = submit(MAIN, &(orr_batch){.requests = LIST(uint64_t, 11, 22)});
    OK(orr_force(sim, fence.id, ORR_FORCE_FAILED,
                 &(orr_error){.kind = ORR_DISPATCH, .code = "ecc", .message = "bit flip"}));
    EXPECT(ORR_DISPATCH, orr_wait(sim, fence));
    ck_assert(state_of(fence) == ORR_FENCE_FAILED && report_of(fence).elapsed_ns == 10);
    for (uint64_t participant = 0; participant < 2; participant++) {
        EXPECT(ORR_DISPATCH, orr_fence_error(sim, fence, participant));
        ck_assert_uint_eq(LAST->request, 11 * (participant + 1));
        ck_assert_str_eq(LAST->code, "ecc");
    }
    OK(check(in, 0, 0));
    EXPECT(ORR_UNWRITTEN, check(out, 0, 0));
    assert_sql("select outcome, error from fence", "failed_quiescent|bit flip");
}

TEST_LOOP(fences, g5_an_indeterminate_fence_keeps_its_memory_and_may_resolve, 2)
{
    start(NULL);
    force(0, _i ? ORR_FORCE_CRASH : ORR_FORCE_INDETERMINATE);
    orr_fence fence = work_holding_memory(MAIN);
    OK(orr_think(sim, 50));
    ck_assert_int_eq(state_of(fence), ORR_FENCE_INDETERMINATE);
    EXPECT(ORR_INDETERMINATE, orr_wait(sim, fence));
    ck_assert(held() == 1 && report_of(fence).elapsed_ns == -1);
    force(0, ORR_FORCE_NOTHING);
    OK(orr_wait(sim, fence));
    ck_assert_uint_eq(held(), 0);
}

TEST(fences, g5_l6_so_does_one_whose_error_cannot_be_described)
{
    start(NULL);
    force(0, ORR_FORCE_FAILED);
    set(ORR_ERROR_DESCRIPTION_CRASHES, 1);
    orr_fence fence = work_holding_memory(MAIN);
    EXPECT(ORR_INDETERMINATE, orr_wait(sim, fence));
    EXPECT(ORR_INDETERMINATE, orr_fence_error(sim, fence, 0));
    ck_assert_uint_eq(held(), 1);
    set(ORR_ERROR_DESCRIPTION_CRASHES, 0);
    EXPECT(ORR_DISPATCH, orr_wait(sim, fence));
    ck_assert_uint_eq(held(), 0);
}

TEST(fences, g6_l4_a_crash_in_submit_gives_no_fence_and_no_retry)
{
    start(NULL);
    orr_buffer buffer = buffer_of(1);
    orr_command command = {.name = "k", BINDINGS(WRITES(buffer))};
    orr_fence fence = {.id = 9};
    set(ORR_SUBMIT_CRASHES, 1);
    EXPECT(ORR_INDETERMINATE, orr_dispatch(sim, MAIN, &command, &fence));
    ck_assert(fence.id == 0 && !LAST->retryable);
    set(ORR_SUBMIT_CRASHES, 0);
    EXPECT(ORR_CONTRACT, orr_dispatch(sim, MAIN, &command, &fence));
    OK(orr_free(sim, buffer));
    ck_assert_uint_eq(held(), 1);
    OK(orr_device_control(sim, 0, ORR_RECOVER));
    ck_assert_uint_eq(held(), 0);
    assert_sql("select outcome, (select count(*) from fence) from submission", "indeterminate|0");
}

TEST(fences, g7_l6_recovery_closes_a_stream_or_quarantines_it)
{
    start(NULL);
    force(0, ORR_FORCE_INDETERMINATE);
    orr_fence waited = work_holding_memory(MAIN);
    orr_fence queried = work_holding_memory(MAIN);
    ck_assert_int_eq(state_of(queried), ORR_FENCE_INDETERMINATE);
    OK(orr_stream_recover(sim, MAIN));
    ck_assert(stream_state(MAIN) == ORR_STREAM_SUBMITTED && held() == 2);

    EXPECT(ORR_INDETERMINATE, orr_wait(sim, waited));
    set(ORR_SYNCHRONIZE_FAILS, 1);
    EXPECT(ORR_INDETERMINATE, orr_stream_recover(sim, MAIN));
    ck_assert(stream_state(MAIN) == ORR_STREAM_QUARANTINED && held() == 2);
    EXPECT(ORR_CONTRACT, TRY_DISPATCH(MAIN, .name = "k"));

    set(ORR_SYNCHRONIZE_FAILS, 0);
    OK(orr_stream_recover(sim, MAIN));
    ck_assert(stream_state(MAIN) == ORR_STREAM_CLOSED && held() == 1 && orr_now(sim) == 20);
    EXPECT(ORR_CONTRACT, TRY_DISPATCH(MAIN, .name = "k"));
    OK(TRY_DISPATCH(new_stream(NULL), .name = "k"));
}

TEST(fences, g8_l6_synchronize_waits_for_one_stream)
{
    start(NULL);
    DISPATCH(new_stream(NULL), .name = "elsewhere", .duration_ns = 500);
    work_holding_memory(MAIN);
    work_holding_memory(MAIN);
    OK(orr_synchronize(sim, MAIN));
    ck_assert_int_eq(orr_now(sim), 20);
    set(ORR_STREAMS_FAILED, 1);
    EXPECT(ORR_CONTRACT, TRY_DISPATCH(MAIN, .name = "k"));
}

TEST(fences, g9_l7_a_changed_description_breaks_the_contract)
{
    start(NULL);
    set(ORR_DRIFT_AT_READ, 1);
    EXPECT(ORR_CONTRACT, TRY_DISPATCH(MAIN, .name = "k"));
    assert_count(ORR_COUNT_SUBMISSIONS, 0);

    set(ORR_DRIFT_AT_READ, 2);
    orr_fence fence = work_holding_memory(MAIN);
    EXPECT(ORR_CONTRACT, orr_wait(sim, fence));
    ck_assert(state_of(fence) == ORR_FENCE_CONTRACT_FAILED && held() == 0);

    set(ORR_DRIFT_AT_READ, 0);
    set(ORR_DRIFT_AT_SUBMIT, 1);
    EXPECT(ORR_CONTRACT, orr_dispatch(sim, MAIN, &(orr_command){.name = "k"}, &fence));
    ck_assert(fence.id == 2 && state_of(fence) == ORR_FENCE_CONTRACT_FAILED);

    set(ORR_DRIFT_AT_SUBMIT, 0);
    fence = work_holding_memory(MAIN);
    set(ORR_STREAMS_FAILED, 1);
    EXPECT(ORR_CONTRACT, orr_wait(sim, fence));
    assert_sql("select count(*) from fence where outcome = 'contract_failed_quiescent'", "3");
}

TEST(fences, g10_l6_a_misreported_buffer_is_not_submitted)
{
    start(NULL);
    orr_buffer buffer = buffer_of(4);
    set(ORR_SIZE_MISREPORTED, 1);
    orr_buffer_info info = {0};
    OK(orr_buffer_describe(sim, buffer, &info));
    ck_assert_uint_eq(info.bytes, 5);
    EXPECT(ORR_CONTRACT, TRY_DISPATCH(MAIN, .name = "k", BINDINGS(READS(buffer))));
    assert_count(ORR_COUNT_SUBMISSIONS, 0);
}

TEST(fences, a_released_fence_is_stale_and_its_work_goes_on)
{
    start(NULL);
    orr_fence fence = work_holding_memory(MAIN);
    OK(orr_fence_release(sim, fence));
    EXPECT(ORR_FREED, orr_wait(sim, fence));
    EXPECT(ORR_DOUBLE_FREE, orr_fence_release(sim, fence));
    OK(orr_think(sim, 10));
    assert_sql("select outcome, end_ns from fence", "succeeded|10");
}

TEST(fences, a_stream_may_wait_for_a_batch_that_is_yet_to_come)
{
    start("submit_ns=1");
    orr_stream early = new_stream("early");
    orr_buffer buffer = buffer_of(1);
    orr_fence promised;
    OK(orr_fence_reserve(sim, &promised));
    OK(orr_stream_wait(sim, early, promised));
    DISPATCH(early, .name = "add_u8", BINDINGS(READS(buffer), READS(buffer), WRITES(buffer)));
    OK(ENCODE(MAIN, .op = ORR_OP_FILL, .transfer = {buffer, .bytes = 1}, .value = 4,
              .duration_ns = 30));
    ck_assert_uint_eq(submit(MAIN, &(orr_batch){.fence = promised}).id, promised.id);
    assert_bytes(buffer, "8");
    assert_sql("select start_ns from dispatch", "32");
    assert_count(ORR_COUNT_RACES, 0);
    OK(ENCODE(MAIN, .name = "k"));
    EXPECT(ORR_INVALID, TRY_SUBMIT(MAIN, .fence = promised));
}

static void inject(orr_fault_point at, orr_status kind)
{
    OK(orr_inject(sim, at, &(orr_error){.kind = kind}));
}

static orr_status reach(orr_fault_point at, orr_buffer buffer)
{
    orr_transfer transfer = {buffer, .bytes = 1, .no_data = true};
    switch (at) {
    case ORR_AT_ALLOC:
        return orr_alloc(sim, &(orr_buffer_info){.bytes = 1}, &buffer);
    case ORR_AT_UPLOAD:
        return orr_upload(sim, &transfer, 1);
    case ORR_AT_DOWNLOAD:
        return orr_download(sim, &transfer, 1);
    case ORR_AT_FREE:
        return orr_free(sim, buffer);
    case ORR_AT_DISPATCH:
        return ENCODE(MAIN, .name = "k");
    default:
        return orr_compile(sim, "k", NULL);
    }
}

TEST_LOOP(faults, l1_each_point_has_a_fault_of_its_own_that_fires_once, ORR_AT_COMPILE + 1)
{
    start(NULL);
    orr_fault_point armed = (orr_fault_point)_i;
    orr_buffer buffers[] = {buffer_of(1), buffer_of(1)};
    inject(armed, ORR_OOM);
    inject(armed, ORR_POISONED);
    for (orr_fault_point at = ORR_AT_ALLOC; at <= ORR_AT_COMPILE; at++)
        if (at != armed)
            OK(reach(at, buffers[0]));
    EXPECT(ORR_POISONED, reach(armed, buffers[1]));
    OK(reach(armed, buffers[1]));
}

TEST(faults, l2_a_fault_comes_back_with_its_fields)
{
    start(NULL);
    static const orr_error faults[] = {
        {.kind = ORR_OOM, .requested_bytes = 9, .available_bytes = 4},
        {.kind = ORR_UNSUPPORTED, .detail = "f64", .device = "gpu3"},
        {.kind = ORR_POISONED, .message = "lost", .retryable = true},
        {.kind = ORR_INVALID, .detail = "try less"},
        {.kind = ORR_DISPATCH, .has_native_code = true, .native_code = -7, .message = "trap"},
        {.kind = ORR_COMPILE, .device = "gpu1", .message = "syntax"}};
    for (const orr_error *fault = faults; fault < faults + G_N_ELEMENTS(faults); fault++) {
        OK(orr_inject(sim, ORR_AT_ALLOC, fault));
        EXPECT(fault->kind, reach(ORR_AT_ALLOC, (orr_buffer){0}));
        const orr_error *seen = LAST;
        ck_assert(seen->requested_bytes == fault->requested_bytes &&
                  seen->available_bytes == fault->available_bytes);
        ck_assert(seen->has_native_code == fault->has_native_code &&
                  seen->native_code == fault->native_code && seen->retryable == fault->retryable);
        ck_assert_pstr_eq(seen->detail, fault->detail);
        ck_assert_str_eq(seen->device, fault->device ? fault->device : "reference");
        ck_assert(!fault->message || g_str_equal(seen->message, fault->message));
    }
    EXPECT(ORR_INVALID, orr_inject(sim, ORR_AT_ALLOC, &(orr_error){.kind = ORR_RANGE}));
}

TEST(faults, l3_a_fault_fires_before_validation_and_changes_nothing)
{
    start(NULL);
    orr_buffer buffer = buffer_of(1);
    inject(ORR_AT_FREE, ORR_POISONED);
    EXPECT(ORR_POISONED, orr_free(sim, buffer));
    inject(ORR_AT_UPLOAD, ORR_POISONED);
    OK(orr_upload(sim, NULL, 0));
    orr_transfer items[] = {{buffer, .from = "\1", .bytes = 1}, {buffer, .from = "ab", .bytes = 2}};
    EXPECT(ORR_POISONED, orr_upload(sim, items, 2));
    EXPECT(ORR_RANGE, orr_upload(sim, items, 2));
    inject(ORR_AT_UPLOAD, ORR_POISONED);
    EXPECT(ORR_POISONED, TRY_DISPATCH(MAIN, .op = ORR_OP_UPLOAD, .transfer = items[0]));
    assert_bytes(buffer, "0");

    inject(ORR_AT_COMPILE, ORR_COMPILE);
    EXPECT(ORR_COMPILE, orr_compile(sim, "k", NULL));
    inject(ORR_AT_COMPILE, ORR_COMPILE);
    OK(TRY_DISPATCH(MAIN, .name = "k", BINDINGS(WRITES(buffer))));
    EXPECT(ORR_UNWRITTEN, check(buffer, 0, 0));
}

TEST(faults, l5_a_fence_forced_by_number_wins)
{
    start(NULL);
    force(0, ORR_FORCE_PENDING);
    force(2, ORR_FORCE_SUCCEEDED);
    orr_fence first = DISPATCH(MAIN, .name = "k");
    orr_fence second = DISPATCH(MAIN, .name = "k");
    ck_assert_int_eq(state_of(first), ORR_FENCE_PENDING);
    ck_assert_int_eq(state_of(second), ORR_FENCE_SUCCEEDED);
    force(1, ORR_FORCE_FAILED);
    ck_assert_int_eq(state_of(first), ORR_FENCE_FAILED);
}

TEST(faults, l5_a_fence_can_be_forced_until_it_has_been_seen_to_end)
{
    start(NULL);
    orr_buffer buffer = buffer_of(1);
    orr_fence fence = DISPATCH(MAIN, .name = "k", BINDINGS(WRITES(buffer)));
    force(fence.id, ORR_FORCE_PENDING);
    OK(orr_free(sim, buffer));
    ck_assert(state_of(fence) == ORR_FENCE_PENDING && held() == 1);
    force(fence.id, ORR_FORCE_NOTHING);
    ck_assert(state_of(fence) == ORR_FENCE_SUCCEEDED && held() == 0);
    force(fence.id, ORR_FORCE_FAILED);
    ck_assert_int_eq(state_of(fence), ORR_FENCE_SUCCEEDED);
}

TEST(faults, l7_the_description_differs_from_the_nth_read_on)
{
    start(NULL);
    orr_device_info reads[4] = {0};
    for (int i = 0; i < 4; i++) {
        if (i == 1)
            set(ORR_DRIFT_AT_READ, 2);
        OK(orr_device_describe(sim, 0, &reads[i]));
    }
    ck_assert_str_eq(reads[1].fingerprint, reads[0].fingerprint);
    ck_assert_str_ne(reads[2].fingerprint, reads[0].fingerprint);
    ck_assert_str_eq(reads[3].fingerprint, reads[2].fingerprint);
    ck_assert_uint_eq(orr_switch_get(sim, ORR_DRIFT_AT_READ), 2);
}

TEST(faults, l8_a_readback_pattern_cycles)
{
    start(NULL);
    orr_buffer buffer = buffer_with(BYTES(7, 8));
    OK(orr_readback_pattern(sim, BYTES(1, 2)));
    const char *seen[] = {contents(buffer), NULL, NULL};
    seen[1] = contents(buffer);
    seen[2] = contents(buffer);
    ck_assert_str_eq(test_keep(g_strjoin(" ", seen[0], seen[1], seen[2], NULL)), "1,1 2,2 1,1");
    OK(orr_readback_pattern(sim, NULL, 0));
    assert_bytes(buffer, "7,8");
}

static void *wait_for(void *fence)
{
    return GINT_TO_POINTER(orr_wait(sim, *(orr_fence *)fence) == ORR_OK);
}

static void *see_ready(void *data G_GNUC_UNUSED)
{
    orr_stream_state state;
    return GINT_TO_POINTER(!orr_stream_query(sim, MAIN, &state) && state == ORR_STREAM_READY);
}

TEST_LOOP(faults, l9_a_held_call_lets_other_events_run, 2)
{
    start(NULL);
    orr_hold_point point = _i ? ORR_HOLD_STREAM_QUERY : ORR_HOLD_WAIT;
    orr_fence fence = work_holding_memory(MAIN);
    bool entered = true;
    OK(orr_hold(sim, point, ORR_HOLD_ARM, &entered));
    ck_assert(!entered);
    GThread *thread = g_thread_new("held", _i ? see_ready : wait_for, &fence);
    OK(orr_hold(sim, point, ORR_HOLD_AWAIT, &entered));
    ck_assert(entered && orr_now(sim) == 0);
    OK(orr_synchronize(sim, MAIN));
    OK(orr_hold(sim, point, ORR_HOLD_RELEASE, &entered));
    ck_assert(g_thread_join(thread) && !entered);
    assert_sql("select name, start_ns from host_call order by id desc limit 1",
               _i ? "orr_stream_query|10" : "orr_wait|10");
}

TEST(fences, g1_a_stream_is_submitted_while_its_fence_is_held_pending)
{
    start(NULL);
    OK(orr_force(sim, 0, ORR_FORCE_PENDING, NULL));
    DISPATCH(MAIN, .name = "k");
    ck_assert_int_eq(stream_state(MAIN), ORR_STREAM_SUBMITTED);
    OK(orr_force(sim, 0, ORR_FORCE_NOTHING, NULL));
    ck_assert_int_eq(stream_state(MAIN), ORR_STREAM_READY);
}

TEST(fences, a_direct_transfer_wakes_only_from_work_that_it_waited_for)
{
    start("wake_ns=200 upload_bytes_per_s=1000000000 download_bytes_per_s=500000000");
    orr_buffer buffer = buffer_with(BYTES(1, 2, 3));
    ck_assert_int_eq(orr_now(sim), 3);
    DISPATCH(MAIN, .name = "k", BINDINGS(READS(buffer)), .duration_ns = 50);
    assert_bytes(buffer, "1,2,3");
    assert_sql("select start_ns, end_ns from download", "253|259");
    ck_assert_int_eq(orr_now(sim), 259);
}
