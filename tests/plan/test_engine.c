/* Engines, jobs and bundles: rules K1 to K10, and their faults. */
#include "tests/plan/rig.h"

static const float one_two[] = {1, 2};

static int negate(const orr_kernel_call *call, void *data G_GNUC_UNUSED)
{
    for (size_t i = 0; i < 2; i++)
        ((float *)call->arguments[2].data)[i] = -((const float *)call->arguments[0].data)[i];
    return 0;
}

static int give_up(const orr_provider_call *call G_GNUC_UNUSED, orr_provider_failure *failure,
                   void *data G_GNUC_UNUSED)
{
    failure->message = "this engine is broken";
    return 1;
}

/* One node on f32[2], which adds 2,2. Its outputs are its input x and its result h. */
static Rig *small_rig(void)
{
    static const float twos[] = {2, 2};
    Rig *rig = rig_new();
    for (size_t i = 0; i < 3; i++)
        rig->ports[i].signature.shape[0] = rig->values[i].signature.shape[0] = 2;
    rig->values[1].data = twos;
    rig->outputs[0].value = "x";
    rig->outputs[1].value = "h";
    rig->model.value_count = 3;
    rig->model.node_count = 1;
    rig->model.output_count = 2;
    return rig;
}

#define STEP_ON(...) (&(orr_step){.inputs = &(orr_tensor){__VA_ARGS__}, .input_count = 1})
#define BORROWING(...)                                                                             \
    (&(orr_step){.inputs = &(orr_tensor){__VA_ARGS__}, .input_count = 1, .borrow = true})

static bool hold_worker(Rig *rig, orr_hold_action action)
{
    bool entered;
    assert_ok(rig, orr_hold(rig->sim, ORR_HOLD_WORKER, action, &entered));
    return entered;
}

static void assert_holds_one_two(Rig *rig, orr_buffer buffer)
{
    float elements[2] = {0};
    assert_ok(rig, orr_download(rig->sim, &(orr_transfer){buffer, .to = elements, .bytes = 8}, 1));
    ck_assert(elements[0] == 1 && elements[1] == 2);
    assert_ok(rig, orr_free(rig->sim, buffer));
}

static const orr_storage_class classes[] = {{"pooled", ORR_POOL_AUTOMATIC, 1},
                                            {"pinned", ORR_POOL_DEDICATED, 7}};

TEST(plan_engine, K1_an_engine_takes_inputs_only_in_storage_that_it_declares)
{
    Rig *rig = small_rig();
    rig->options.name = "cuda/0";
    rig->options.hardware = "Some GPU";
    rig->options.storage = classes;
    rig->options.storage_count = 2;
    rig->options.default_storage = "managed";
    assert_fails(rig, rig_try(rig), ORR_INVALID, "`default_storage` is 'managed'");
    rig->options.default_storage = "pinned";
    rig_start(rig);
    orr_engine_info info = rig_engine(rig);
    ck_assert_str_eq(info.name, "cuda/0");
    ck_assert_str_eq(info.hardware, "Some GPU");
    ck_assert_str_eq(info.default_storage, "pinned");
    ck_assert(info.device == 0 && info.storage_count == 2);

    assert_fails(rig, rig_refusal(rig, STEP_ON(.data = one_two, .storage = "managed")),
                 ORR_UNSUPPORTED, "input 'x': engine 'cuda/0' declares no storage 'managed'");
    orr_job_info job = rig_job(rig, rig_run(rig, STEP_ON(.data = one_two, .storage = "pooled")));
    ck_assert_str_eq(job.bundle[0]->storage, "pooled");
    ck_assert_str_eq(job.bundle[1]->storage, "pinned");
    rig_finish(rig);
}

TEST(plan_engine, K1_its_cache_can_be_counted_and_cleared)
{
    Rig *rig = rig_new();
    rig->buckets[0].tokens = 2;
    rig->policy.reuse = &rig->reuse;
    rig_start(rig);
    rig_run(rig, RIG_STEP());
    rig_run(rig, RIG_STEP());
    rig_run(rig, RIG_STEP_FOR({.tokens = 2}));
    ck_assert_uint_eq(rig_engine(rig).cached_programs, 2);
    assert_ok(rig, orr_engine_control(rig->engine, ORR_ENGINE_CLEAR_CACHE));
    ck_assert_uint_eq(rig_engine(rig).cached_programs, 0);
    ck_assert(rig_job(rig, rig_run(rig, RIG_STEP())).captured);
    rig_finish(rig);
}

TEST(plan_engine, K2_replacing_it_raises_the_epoch_and_makes_plans_stale)
{
    Rig *rig = rig_new();
    rig_start(rig);
    assert_fails(rig, orr_engine_replace(rig->engine, &(orr_engine_options){.name = "a b"}),
                 ORR_INVALID, "`name`");
    ck_assert_uint_eq(rig_engine(rig).epoch, 1);
    assert_ok(rig, orr_engine_replace(rig->engine, &rig->options));
    ck_assert_uint_eq(rig_engine(rig).epoch, 2);
    assert_fails(rig, rig_refusal(rig, RIG_STEP()), ORR_STALE, "is of epoch 1");
    orr_request request;
    assert_fails(rig, orr_request_admit(rig->engine, rig->plan, NULL, &request), ORR_STALE,
                 "epoch 2");

    assert_ok(rig, orr_plan_create(rig->engine, &rig->model, NULL, &rig->plan));
    ck_assert_uint_eq(rig_plan(rig).epoch, 2);
    ck_assert_str_eq(rig_read(rig, rig_run(rig, RIG_STEP()), 0), "21,42,63,84");
    rig_finish(rig);
}

TEST(plan_engine, K3_L9_admitted_work_keeps_its_engine)
{
    Rig *rig = small_rig();
    rig_start(rig);
    orr_request request = rig_admit(rig, 1);
    ck_assert(!hold_worker(rig, ORR_HOLD_ARM));
    orr_job job = rig_submit(rig, STEP_ON(.data = one_two));
    ck_assert(hold_worker(rig, ORR_HOLD_PEEK));
    orr_think(rig->sim, 1000);
    ck_assert_int_eq(rig_job(rig, job).state, ORR_JOB_QUEUED);

    rig->providers[0].function = give_up;
    assert_ok(rig, orr_engine_replace(rig->engine, &rig->options));
    ck_assert_uint_eq(rig_count(rig, SUBMISSIONS), 0);
    hold_worker(rig, ORR_HOLD_RELEASE);
    assert_ok(rig, orr_job_wait(rig->engine, job));
    ck_assert_str_eq(rig_read(rig, job, 0), "1,2");
    ck_assert_str_eq(rig_read(rig, rig_run(rig, RIG_STEP_FOR({request, 1})), 1), "2,2");

    assert_ok(rig, orr_plan_create(rig->engine, &rig->model, NULL, &rig->plan));
    assert_fails(rig, rig_refusal(rig, STEP_ON(.data = one_two)), ORR_PROVIDER,
                 "this engine is broken");
    rig_finish(rig);
}

static void *wait_for_first_job(void *rig)
{
    return GINT_TO_POINTER(orr_job_wait(((Rig *)rig)->engine, (orr_job){.id = 1}));
}

TEST_LOOP(plan_engine, L9_a_held_wait_leaves_the_engine_to_other_threads, 2)
{
    Rig *rig = small_rig();
    rig_start(rig);
    orr_hold_point point = _i ? ORR_HOLD_WORKER : ORR_HOLD_WAIT;
    orr_hold(rig->sim, point, ORR_HOLD_ARM, NULL);
    orr_job job = rig_submit(rig, STEP_ON(.data = one_two));
    GThread *thread = g_thread_new("waiter", wait_for_first_job, rig);
    orr_hold(rig->sim, point, ORR_HOLD_AWAIT, NULL);
    if (point == ORR_HOLD_WAIT)
        assert_fails(rig, orr_job_release(rig->engine, job), ORR_BUSY, "another thread");
    assert_ok(rig, orr_engine_replace(rig->engine, NULL));
    assert_ok(rig, orr_plan_release(rig->engine, rig->plan));
    orr_hold(rig->sim, point, ORR_HOLD_RELEASE, NULL);
    ck_assert_int_eq(GPOINTER_TO_INT(g_thread_join(thread)), ORR_OK);
    ck_assert_str_eq(rig_read(rig, job, 1), "3,4");
    rig_finish(rig);
}

TEST(plan_engine, K4_L6_a_worker_that_cannot_start_hands_the_inputs_back)
{
    Rig *rig = small_rig();
    rig_start(rig);
    orr_buffer input = rig_buffer(rig, one_two, 2);
    orr_switch_set(rig->sim, ORR_SPAWN_FAILS, 1);
    assert_fails(rig, rig_refusal(rig, STEP_ON(.buffer = input)), ORR_SPAWN, "an injected fault");
    ck_assert_uint_eq(rig_count(rig, SUBMISSIONS), 0);
    assert_holds_one_two(rig, input);
    rig_finish(rig);
}

TEST_LOOP(plan_engine, K5_a_released_job_is_neither_cancelled_nor_waited_for, 2)
{
    Rig *rig = small_rig();
    rig_start(rig);
    if (_i)
        hold_worker(rig, ORR_HOLD_ARM);
    orr_job job = rig_submit(rig, STEP_ON(.buffer = rig_buffer(rig, one_two, 2)));
    assert_ok(rig, orr_job_release(rig->engine, job));
    assert_ok(rig, orr_plan_release(rig->engine, rig->plan));
    hold_worker(rig, ORR_HOLD_RELEASE);
    ck_assert_uint_eq(rig_engine(rig).unfinished_jobs, 1);
    ck_assert(orr_now(rig->sim) == 0 && rig_count(rig, WAITS) == 0);

    orr_think(rig->sim, 100);
    ck_assert_uint_eq(rig_engine(rig).unfinished_jobs, 0);
    ck_assert_str_eq(rig_sql(rig, "SELECT name, end_ns FROM dispatch"), "shifter|100");
    ck_assert_uint_eq(rig_count(rig, LIVE_BUFFERS), 0);
    rig_finish(rig);
}

TEST(plan_engine, K5_destroying_the_engine_lets_held_work_finish)
{
    Rig *rig = small_rig();
    rig_start(rig);
    hold_worker(rig, ORR_HOLD_ARM);
    rig_submit(rig, STEP_ON(.data = one_two));
    rig_submit(rig, STEP_ON(.data = one_two));
    g_clear_pointer(&rig->engine, orr_engine_destroy);
    assert_ok(rig, orr_shutdown(rig->sim));
    ck_assert_str_eq(rig_sql(rig, "SELECT end_ns FROM dispatch"), "100;200");
    rig_finish(rig);
}

TEST(plan_engine, K6_waiting_yields_the_outputs_once)
{
    Rig *rig = small_rig();
    rig_start(rig);
    orr_job job = rig_submit(rig, STEP_ON(.data = one_two));
    float elements[2];
    ck_assert(rig_job(rig, job).state == ORR_JOB_RUNNING && rig_job(rig, job).bundle_count == 0);
    assert_fails(rig, orr_job_read(rig->engine, job, 0, elements, 8), ORR_CONTRACT, "wait for it");
    assert_ok(rig, orr_job_wait(rig->engine, job));
    ck_assert_int_eq(rig_job(rig, job).state, ORR_JOB_SUCCEEDED);
    ck_assert_str_eq(rig_read(rig, job, 1), "3,4");
    assert_fails(rig, orr_job_wait(rig->engine, job), ORR_CONTRACT, "only once");
    rig_finish(rig);
}

/* The failure is met by the wait, by a poll before it, or by a worker that was held. */
TEST_LOOP(plan_engine, K6_a_failure_yields_its_message_and_the_inputs, 3)
{
    Rig *rig = small_rig();
    rig_start(rig);
    orr_error fault = {.kind = ORR_DISPATCH, .message = "the fan fell off"};
    assert_ok(rig, _i < 2 ? orr_force(rig->sim, 1, ORR_FORCE_FAILED, &fault)
                          : orr_inject(rig->sim, ORR_AT_DISPATCH, &fault));
    if (_i == 2)
        hold_worker(rig, ORR_HOLD_ARM);
    orr_buffer input = rig_buffer(rig, one_two, 2);
    orr_job job = rig_submit(rig, STEP_ON(.buffer = input));
    hold_worker(rig, ORR_HOLD_RELEASE);
    while (_i == 1 && rig_job(rig, job).state == ORR_JOB_RUNNING)
        continue;
    assert_fails(rig, orr_job_wait(rig->engine, job), ORR_DISPATCH, "the fan fell off");
    ck_assert(rig_job(rig, job).state == ORR_JOB_FAILED && rig_job(rig, job).bundle_count == 1);
    orr_buffer returned;
    assert_ok(rig, orr_job_take(rig->engine, job, 0, &returned));
    ck_assert_uint_eq(returned.id, input.id);
    assert_holds_one_two(rig, returned);
    rig_finish(rig);
}

TEST(plan_engine, K6_L6_a_crashed_worker_is_indeterminate_and_keeps_the_inputs)
{
    Rig *rig = small_rig();
    rig_start(rig);
    orr_switch_set(rig->sim, ORR_WORKER_CRASHES, 1);
    orr_job job = rig_submit(rig, STEP_ON(.buffer = rig_buffer(rig, one_two, 2)));
    assert_fails(rig, orr_job_wait(rig->engine, job), ORR_INDETERMINATE,
                 "worker of engine 'engine' crashed");
    ck_assert(rig_job(rig, job).state == ORR_JOB_INDETERMINATE &&
              rig_job(rig, job).bundle_count == 0);
    ck_assert_str_eq(rig_sql(rig, "SELECT kind FROM diagnostic"), "retirement-unproven");
    assert_ok(rig, orr_job_release(rig->engine, job));
    ck_assert_uint_eq(rig_count(rig, LIVE_BUFFERS), 2); /* the weight and the input */
    assert_ok(rig, orr_engine_control(rig->engine, ORR_ENGINE_RECOVER));
    ck_assert_uint_eq(rig_count(rig, LIVE_BUFFERS), 1);
    rig_finish(rig);
}

TEST_LOOP(plan_engine, G7_an_indeterminate_submit_or_wait_holds_its_lane_until_recovery, 2)
{
    Rig *rig = rig_new();
    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    rig->policy.reuse = &rig->reuse;
    rig_start(rig);
    orr_request lost = rig_admit(rig, 1);
    orr_request other = rig_admit(rig, 1);
    assert_ok(rig, _i ? orr_switch_set(rig->sim, ORR_SUBMIT_CRASHES, 1)
                      : orr_force(rig->sim, 0, ORR_FORCE_INDETERMINATE, NULL));
    assert_fails(rig, orr_job_wait(rig->engine, rig_submit(rig, RIG_STEP_FOR({lost, 1}))),
                 ORR_INDETERMINATE, "recover");
    orr_switch_set(rig->sim, ORR_SUBMIT_CRASHES, 0);
    orr_force(rig->sim, 0, ORR_FORCE_NOTHING, NULL);
    ck_assert_uint_eq(rig_request(rig, lost).held_bytes, 4);
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({other, 1})), ORR_CONTRACT,
                 "ORR_ENGINE_RECOVER");

    orr_switch_set(rig->sim, ORR_SYNCHRONIZE_FAILS, 1);
    ck_assert_int_ne(orr_engine_control(rig->engine, ORR_ENGINE_RECOVER), ORR_OK);
    ck_assert_uint_eq(rig_engine(rig).unfinished_jobs, 1);
    orr_switch_set(rig->sim, ORR_SYNCHRONIZE_FAILS, 0);
    assert_ok(rig, orr_engine_control(rig->engine, ORR_ENGINE_RECOVER));
    ck_assert_uint_eq(rig_request(rig, lost).held_bytes, 0);
    ck_assert_str_eq(rig_read(rig, rig_run(rig, RIG_STEP_FOR({other, 1})), 0), "20,40,60,80");
    rig_finish(rig);
}

TEST_LOOP(plan_engine, G9_a_device_that_changes_during_submit_fails_the_job, 2)
{
    Rig *rig = rig_new();
    rig_start(rig);
    orr_switch_set(rig->sim, ORR_DRIFT_AT_SUBMIT, 1);
    orr_job job = rig_submit(rig, RIG_STEP());
    while (_i && rig_job(rig, job).state == ORR_JOB_RUNNING)
        continue;
    assert_fails(rig, orr_job_wait(rig->engine, job), ORR_CONTRACT, "changed");
    ck_assert_str_eq(rig_read(rig, job, 0), "1,2,3,4");
    rig_finish(rig);
}

TEST(plan_engine, K7_a_borrowing_run_has_ended_when_it_returns_and_takes_only_host_inputs)
{
    Rig *rig = small_rig();
    rig_start(rig);
    orr_buffer buffer = rig_buffer(rig, one_two, 2);
    assert_fails(rig, rig_refusal(rig, BORROWING(.buffer = buffer)), ORR_UNSUPPORTED,
                 "host data only");
    assert_holds_one_two(rig, buffer);

    orr_tensor two_inputs[] = {{.data = one_two}, {.data = one_two}};
    assert_fails(
        rig, rig_refusal(rig, &(orr_step){.inputs = two_inputs, .input_count = 2, .borrow = true}),
        ORR_INVALID, "2 `inputs`, and the model has 1");
    assert_fails(
        rig, rig_refusal(rig, BORROWING(.signature = {ORR_I32, ORR_EXACT, {2}}, .data = one_two)),
        ORR_INVALID, "must be f32[2]");
    assert_fails(
        rig,
        rig_refusal(rig, BORROWING(.signature = {ORR_F32, ORR_EXACT, {1, 2}}, .data = one_two)),
        ORR_INVALID, "must be f32[2]");
    assert_fails(rig, rig_refusal(rig, BORROWING(.data = one_two, .bytes = 4)), ORR_INVALID,
                 "8 bytes");
    ck_assert_uint_eq(rig_count(rig, SUBMISSIONS), 0);

    rig_submit(rig, BORROWING(.signature = rig->values[0].signature, .data = one_two));
    ck_assert_int_eq(orr_now(rig->sim), 100);
    ck_assert_uint_eq(rig_engine(rig).unfinished_jobs, 0);
    orr_force(rig->sim, 0, ORR_FORCE_FAILED, &(orr_error){.kind = ORR_DISPATCH, .message = "late"});
    assert_fails(rig, rig_refusal(rig, BORROWING(.data = one_two)), ORR_DISPATCH, "late");
    rig_finish(rig);
}

TEST(plan_engine, K8_a_borrowed_output_is_only_read_and_an_owned_one_is_taken_once)
{
    Rig *rig = small_rig();
    rig_start(rig);
    orr_job job = rig_submit(rig, BORROWING(.data = one_two));
    orr_buffer taken;
    ck_assert(rig_job(rig, job).bundle[0]->borrowed &&
              rig_job(rig, job).bundle[0]->data == one_two);
    assert_fails(rig, orr_job_take(rig->engine, job, 0, &taken), ORR_BORROWED, "read it instead");
    ck_assert_str_eq(rig_read(rig, job, 0), "1,2");
    ck_assert_str_eq(rig_read(rig, job, 1), "3,4");
    assert_ok(rig, orr_job_take(rig->engine, job, 1, &taken));
    assert_fails(rig, orr_job_take(rig->engine, job, 1, &(orr_buffer){0}), ORR_FREED,
                 "has been taken");
    assert_ok(rig, orr_job_release(rig->engine, job));
    ck_assert_str_eq(rig_read(rig, rig_run(rig, STEP_ON(.buffer = taken)), 1), "5,6");
    rig_finish(rig);
}

TEST(plan_engine, K9_L6_a_lazy_output_is_materialized_where_it_is)
{
    Rig *rig = rig_new();
    rig_start(rig);
    assert_ok(rig, orr_device_add(rig->sim, NULL, NULL, &rig->options.device));
    rig->options.storage = classes;
    rig->options.storage_count = 2;
    rig->outputs[0] = (orr_output){.value = "x", .count = 2, .stride = 2};
    rig->outputs[1] = (orr_output){.value = "y", .count = 3, .first = 1};
    rig->model.output_count = 2;
    rig_start(rig);
    orr_job job = rig_run(rig, STEP_ON(.data = rig_input, .storage = "pinned"));
    const orr_tensor *tensor = rig_job(rig, job).bundle[0];
    const orr_tensor before = *tensor;
    ck_assert(before.lazy && before.signature.shape[0] == 2 && before.event_domain.id);

    float elements[2];
    orr_switch_set(rig->sim, ORR_MATERIALIZE_FAILS, 1);
    assert_fails(rig, orr_job_read(rig->engine, job, 0, elements, 8), ORR_DISPATCH,
                 "cannot be materialized");
    orr_switch_set(rig->sim, ORR_MATERIALIZE_FAILS, 0);
    ck_assert_str_eq(rig_read(rig, job, 0), "1,3");
    ck_assert_str_eq(rig_read(rig, job, 1), "42,63,84");

    ck_assert(!tensor->lazy && tensor->buffer.id != before.buffer.id);
    ck_assert_str_eq(tensor->engine, "engine");
    ck_assert_str_eq(tensor->storage, "pinned");
    ck_assert(tensor->device == 1 && tensor->event_domain.id == before.event_domain.id);
    ck_assert(tensor->family == ORR_POOL_DEDICATED && tensor->domain == 7);
    orr_pool_info pool = {0};
    assert_ok(rig, orr_pool_describe(rig->sim, 1, ORR_POOL_DEDICATED, &pool));
    ck_assert(pool.live == 1 && pool.used_bytes == 8);

    rig->outputs[0].count = 3;
    assert_fails(rig, rig_try(rig), ORR_PLAN, "output 0: it reaches past f32[4]");
    rig_per_token(rig);
    rig_start(rig);
    assert_fails(rig, rig_refusal(rig, RIG_STEP()), ORR_PLAN, "output 'x' reaches past");
    rig_run(rig, RIG_STEP_FOR({.tokens = 2}));
    rig_finish(rig);
}

TEST(plan_engine, K10_a_result_survives_in_the_slot_of_its_last_use_input)
{
    Rig *rig = small_rig();
    rig->values[2].in_place_of = "x";
    assert_fails(rig, rig_try(rig), ORR_PLAN, "value 'h': `in_place_of` must name an input");
    rig->model.outputs = &rig->outputs[1];
    rig->model.output_count = 1;
    assert_fails(rig, rig_try(rig), ORR_PLAN, "shares memory with port 0");
    rig->ports[0].may_alias = rig->ports[2].may_alias = true;
    rig_start(rig);
    orr_define(rig->sim, &(orr_kernel){.name = "shifter", .function = negate});

    orr_buffer input = rig_buffer(rig, one_two, 2);
    uint64_t allocations = rig_count(rig, ALLOCATIONS);
    orr_job job = rig_run(rig, STEP_ON(.buffer = input));
    ck_assert_str_eq(rig_read(rig, job, 0), "-1,-2");
    const orr_tensor *output = rig_job(rig, job).bundle[0];
    ck_assert(rig_job(rig, job).bundle_count == 1 && !output->borrowed);
    ck_assert(output->buffer.id == input.id && output->device == 0 && output->event_domain.id);
    ck_assert_uint_eq(rig_count(rig, ALLOCATIONS), allocations);
    ck_assert_uint_eq(rig_count(rig, LIVE_BUFFERS), 2); /* it and the weight */
    rig_finish(rig);
}

TEST(plan_engine, K10_an_input_cannot_be_read_after_it_was_overwritten)
{
    Rig *rig = rig_new();
    rig->ports[0].may_alias = rig->ports[2].may_alias = true;
    rig->values[2].in_place_of = "x";
    rig->wiring[1][0] = "x";
    assert_fails(rig, rig_try(rig), ORR_PLAN, "node 'second': port 0: 'x' has been overwritten");
    rig_finish(rig);
}
