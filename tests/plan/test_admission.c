/* Who is admitted, who waits and who is turned away: rules F9 to F12. */
#include "tests/plan/rig.h"

/* The rules' policy, with 16-byte pages of 4 tokens. */
static Rig *admitting_rig(void)
{
    Rig *rig = rig_new();
    rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    rig->model.max_tokens = 20000;
    rig->policy.admission = &rig->admission;
    return rig;
}

static orr_status try_admit(Rig *rig, uint32_t tokens, uint32_t first_tokens)
{
    orr_request request;
    orr_request_options options = {.tokens = tokens, .first_tokens = first_tokens};
    return orr_request_admit(rig->engine, rig->plan, &options, &request);
}

#define assert_state(rig, request, expected)                                                       \
    ck_assert_int_eq(rig_request(rig, request).state, ORR_REQUEST_##expected)

TEST(plan_admission, F9_the_reserve_is_not_usable_and_limits_must_make_sense)
{
    Rig *rig = admitting_rig();
    rig->settings = "memory_bytes=16777216";
    rig_start(rig);
    ck_assert_uint_eq(rig_plan(rig).usable_bytes, 65408);

    const orr_admission good = rig->admission;
    uint32_t *limits[] = {&rig->admission.sequences, &rig->admission.queue_depth,
                          &rig->admission.step_tokens, &rig->admission.cancel_steps};
    const char *names[] = {"`sequences`", "`queue_depth`", "`step_tokens`", "`cancel_steps`"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        *limits[i] = 0;
        assert_fails(rig, rig_try(rig), ORR_INVALID, names[i]);
        rig->admission = good;
    }
    rig->admission.capacity_bytes = 0;
    assert_fails(rig, rig_try(rig), ORR_INVALID, "`capacity_bytes` is 0");
    rig->admission.capacity_bytes = 128;
    assert_fails(rig, rig_try(rig), ORR_INVALID, "`reserve_bytes`");
    rig->admission.capacity_bytes = 16777217;
    assert_fails(rig, rig_try(rig), ORR_INVALID, "above the 16777216 bytes");
    rig->admission = good;
    rig->admission.reserve_bytes = 0;
    rig_start(rig);
    ck_assert_uint_eq(rig_plan(rig).usable_bytes, 65536);
    rig_finish(rig);
}

TEST(plan_admission, F9_without_a_policy_nobody_waits)
{
    Rig *rig = rig_new();
    rig_start(rig);
    for (int i = 0; i < 200; i++)
        assert_state(rig, rig_admit(rig, 100000), ADMITTED);

    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    rig->policy.sequences = 1;
    rig_start(rig);
    rig_admit(rig, 1);
    assert_fails(rig, try_admit(rig, 1, 0), ORR_OOM, "state for 1 sequences");
    rig_finish(rig);
}

TEST(plan_admission, F9_cancellation_is_checked_at_every_nth_step)
{
    Rig *rig = admitting_rig();
    rig->admission.cancel_steps = 3;
    rig_start(rig);
    orr_request request = rig_admit(rig, 4);
    assert_ok(rig, orr_request_cancel(rig->engine, request));
    assert_ok(rig, orr_request_cancel(rig->engine, request));
    rig_run(rig, RIG_STEP_FOR({request, 1}));
    rig_run(rig, RIG_STEP_FOR({request, 1}));
    assert_state(rig, request, ADMITTED);
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({request, 1})), ORR_REJECTED, "cancelled");
    assert_state(rig, request, CANCELLED);
    rig_finish(rig);
}

TEST(plan_admission, F10_the_65th_sequence_is_deferred_until_a_release)
{
    Rig *rig = admitting_rig();
    rig_start(rig);
    orr_request last;
    for (int i = 0; i < 64; i++)
        last = rig_admit(rig, 1);
    assert_state(rig, last, ADMITTED);
    orr_request extra = rig_admit(rig, 1);
    assert_state(rig, extra, DEFERRED);
    ck_assert(rig_plan(rig).active == 64 && rig_plan(rig).deferred == 1);
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({extra, 1})), ORR_REJECTED, "is deferred");
    assert_ok(rig, orr_request_release(rig->engine, last));
    assert_state(rig, extra, ADMITTED);
    ck_assert_str_eq(
        rig_sql(rig, "SELECT text, value FROM note WHERE kind = 'request' AND value >= 64"),
        "admitted|64;deferred|65;released|64;retired|64;admitted|65");
    rig_finish(rig);
}

TEST(plan_admission, F10_what_could_never_fit_is_rejected)
{
    Rig *rig = admitting_rig();
    rig_start(rig);
    assert_fails(rig, try_admit(rig, 65408 / 4 + 1, 0), ORR_REJECTED, "only 65408 are usable");
    const orr_error *error = orr_last_error(rig->sim);
    ck_assert(error->requested_bytes == 65424 && error->available_bytes == 65408);
    ck_assert(!error->retryable);
    assert_state(rig, rig_admit(rig, 65408 / 4), ADMITTED);
    assert_state(rig, rig_admit(rig, 1), DEFERRED);
    rig_finish(rig);
}

TEST(plan_admission, F10_fit_counts_the_immediate_need_or_the_whole_input)
{
    Rig *rig = admitting_rig();
    rig_start(rig);
    assert_ok(rig, try_admit(rig, 20000, 8));
    ck_assert_uint_eq(rig_plan(rig).used_bytes, 32);

    rig->admission.whole_input = true;
    rig_start(rig);
    assert_fails(rig, try_admit(rig, 20000, 8), ORR_REJECTED, "80000 bytes");
    assert_ok(rig, try_admit(rig, 100, 8));
    ck_assert_uint_eq(rig_plan(rig).used_bytes, 400);
    rig_finish(rig);
}

TEST(plan_admission, F10_a_step_that_outgrows_the_pages_changes_nothing)
{
    Rig *rig = admitting_rig();
    rig->admission.capacity_bytes = 128 + 3 * 16;
    rig_start(rig);
    orr_request a = rig_admit(rig, 4);
    orr_request b = rig_admit(rig, 4);
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({a, 5}, {b, 5})), ORR_OOM,
                 "request 2 has outgrown");
    ck_assert(orr_last_error(rig->sim)->retryable);
    ck_assert_uint_eq(rig_plan(rig).used_bytes, 32);
    rig_run(rig, RIG_STEP_FOR({a, 4}, {b, 5}));
    rig_finish(rig);
}

TEST(plan_admission, F11_waiters_are_admitted_first_ready_in_arrival_order)
{
    Rig *rig = admitting_rig();
    rig->admission.capacity_bytes = 128 + 4 * 16;
    rig_start(rig);
    orr_request one_page = rig_admit(rig, 4);
    orr_request three_pages = rig_admit(rig, 12);
    orr_request large = rig_admit(rig, 12);
    orr_request early = rig_admit(rig, 4);
    orr_request late = rig_admit(rig, 4);

    assert_ok(rig, orr_request_release(rig->engine, one_page));
    assert_state(rig, large, DEFERRED);
    assert_state(rig, early, ADMITTED);
    assert_state(rig, late, DEFERRED);
    assert_ok(rig, orr_request_release(rig->engine, three_pages));
    assert_state(rig, large, ADMITTED);
    assert_state(rig, late, DEFERRED);
    rig_finish(rig);
}

TEST(plan_admission, F11_a_ninth_waiter_a_forbidden_deferral_and_4097_tokens_are_rejected)
{
    Rig *rig = admitting_rig();
    rig_start(rig);
    orr_request all = rig_admit(rig, 65408 / 4);
    orr_request waiter;
    for (int i = 0; i < 8; i++)
        waiter = rig_admit(rig, 1);
    assert_fails(rig, try_admit(rig, 1, 0), ORR_REJECTED, "the queue is full");
    ck_assert(orr_last_error(rig->sim)->retryable);
    assert_ok(rig, orr_request_cancel(rig->engine, waiter));
    assert_ok(rig, try_admit(rig, 1, 0));

    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({all, 4097})), ORR_REJECTED, "4097 tokens");
    rig_run(rig, RIG_STEP_FOR({all, 4096}));

    rig->admission.never_defer = true;
    rig_start(rig);
    rig_admit(rig, 65408 / 4);
    assert_fails(rig, try_admit(rig, 1, 0), ORR_REJECTED, "never defers");
    rig_finish(rig);
}

TEST(plan_admission, F12_cancelled_before_submission_it_runs_nothing)
{
    Rig *rig = admitting_rig();
    rig_start(rig);
    orr_request a = rig_admit(rig, 4);
    orr_request b = rig_admit(rig, 4);
    assert_ok(rig, orr_request_cancel(rig->engine, a));
    ck_assert_uint_eq(rig_request(rig, a).held_bytes, 0);
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({b, 1}, {a, 1})), ORR_REJECTED,
                 "request 1 was cancelled");

    /* Nor if its job is only waiting for a worker. */
    orr_hold(rig->sim, ORR_HOLD_WORKER, ORR_HOLD_ARM, NULL);
    orr_job job = rig_submit(rig, RIG_STEP_FOR({b, 1}));
    assert_ok(rig, orr_request_cancel(rig->engine, b));
    orr_hold(rig->sim, ORR_HOLD_WORKER, ORR_HOLD_RELEASE, NULL);
    assert_fails(rig, orr_job_wait(rig->engine, job), ORR_REJECTED, "request 2 was cancelled");
    ck_assert_uint_eq(rig_count(rig, SUBMISSIONS), 0);
    rig_finish(rig);
}

TEST(plan_admission, F12_cancelled_afterwards_it_holds_its_room_until_the_fence_ends)
{
    Rig *rig = admitting_rig();
    rig->admission.sequences = 1;
    rig_start(rig);
    orr_request running = rig_admit(rig, 5);
    orr_request waiter = rig_admit(rig, 1);
    orr_job job = rig_submit(rig, RIG_STEP_FOR({running, 5}));
    assert_ok(rig, orr_request_cancel(rig->engine, running));

    orr_think(rig->sim, 199);
    assert_state(rig, running, CANCELLED);
    ck_assert_uint_eq(rig_request(rig, running).held_bytes, 32);
    assert_state(rig, waiter, DEFERRED);
    orr_think(rig->sim, 1);
    ck_assert_uint_eq(rig_request(rig, running).held_bytes, 0);
    assert_state(rig, waiter, ADMITTED);
    assert_ok(rig, orr_job_wait(rig->engine, job));
    rig_finish(rig);
}

TEST(plan_admission, F12_32_participants_make_one_submission)
{
    Rig *rig = admitting_rig();
    rig_start(rig);
    orr_participant participants[32];
    for (size_t i = 0; i < 32; i++)
        participants[i] = (orr_participant){rig_admit(rig, 2), 2};
    rig_run(rig, RIG_STEP(.participants = participants, .participant_count = 32));
    ck_assert_uint_eq(rig_count(rig, SUBMISSIONS), 1);
    ck_assert_str_eq(
        rig_sql(rig, "SELECT participants, tokens, form FROM attribution WHERE phase = 'compute'"),
        "32|64|packed;32|64|packed");
    rig_finish(rig);
}
