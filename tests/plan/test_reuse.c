/* The batch that a step becomes, eager and replayed: rules F3, H1 to H4 and H8. */
#include "tests/plan/rig.h"

static Rig *reusing_rig(void)
{
    Rig *rig = rig_new();
    rig->policy.reuse = &rig->reuse;
    return rig;
}

/* Gives a node an operation and a provider of its own. */
static orr_provider *single_out(Rig *rig, size_t node)
{
    orr_operation *operation = (orr_operation *)test_keep(g_malloc(sizeof *operation));
    *operation = rig->operation;
    operation->id = "special";
    orr_provider *provider = &rig->providers[rig->options.provider_count++];
    *provider = rig->providers[0];
    provider->operation = rig->nodes[node].operation = operation;
    return provider;
}

static const char *run_on_device(Rig *rig)
{
    orr_tensor input = {.buffer = rig_buffer(rig, rig_input, 4)};
    orr_job job = rig_run(rig, &(orr_step){.inputs = &input, .input_count = 1});
    ck_assert_str_eq(rig_read(rig, job, 0), "21,42,63,84");
    return rig_commands(rig, job);
}

static const char *key_of(Rig *rig, const orr_step *step)
{
    return test_keep(g_strdup(rig_job(rig, rig_run(rig, step)).program));
}

TEST(plan_reuse, F3_two_nodes_with_both_bindings_make_six_commands)
{
    Rig *rig = rig_new();
    rig->providers[0].dynamic_binding = rig->providers[0].result_binding = true;
    rig_start(rig);
    ck_assert_str_eq(run_on_device(rig), "bind0 compute0 result0 bind1 compute1 result1");
    ck_assert_uint_eq(rig_count(rig, SUBMISSIONS), 1);
    rig_finish(rig);
}

TEST(plan_reuse, F3_initialization_uploads_and_program_bindings_come_first)
{
    Rig *rig = reusing_rig();
    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    rig->providers[0].binding = &(orr_workspace){.fixed_bytes = 16};
    rig->providers[0].dynamic_binding = rig->providers[0].result_binding = true;
    rig_start(rig);
    orr_request request = rig_admit(rig, 2);
    ck_assert_str_eq(rig_commands(rig, rig_run(rig, RIG_STEP_FOR({request, 1}))),
                     "init upload bind bind0 compute0 result0 bind1 compute1 result1");
    ck_assert_str_eq(rig_commands(rig, rig_run(rig, RIG_STEP_FOR({request, 1}))),
                     "upload bind bind0 bind1 replay0 result0 result1");
    rig_finish(rig);
}

TEST(plan_reuse, H1_a_policy_needs_a_lane_and_growing_buckets)
{
    static const orr_bucket bad[] = {{0, 4, 4}, {4, 0, 4}, {4, 4, 0}, {2, 2, 2}, {4, 1, 4}};
    Rig *rig = reusing_rig();
    rig->reuse.lanes = 0;
    assert_fails(rig, rig_try(rig), ORR_INVALID, "`lanes` is 0");
    rig->reuse = (orr_reuse){.lanes = 1, .buckets = rig->buckets};
    assert_fails(rig, rig_try(rig), ORR_INVALID, "no `buckets`");
    rig->reuse.bucket_count = 2;
    rig->buckets[0] = (orr_bucket){2, 2, 2};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        rig->buckets[1] = bad[i];
        assert_fails(rig, rig_try(rig), ORR_INVALID, "bucket 1");
    }
    rig->buckets[1] = (orr_bucket){2, 2, 3};
    rig_start(rig);
    rig_finish(rig);
}

TEST(plan_reuse, H1_two_tokens_run_eagerly_under_the_bucket_1_1_1)
{
    Rig *rig = reusing_rig();
    rig_per_token(rig);
    rig_start(rig);
    for (int i = 0; i < 2; i++) {
        orr_job_info job = rig_job(rig, rig_run(rig, RIG_STEP_FOR({.tokens = 2})));
        ck_assert(job.bucket == -1 && !job.captured && !job.replayed && !job.program);
    }
    ck_assert(rig_job(rig, rig_run(rig, RIG_STEP())).captured);
    ck_assert(rig_job(rig, rig_run(rig, RIG_STEP())).replayed);
    rig_finish(rig);
}

TEST(plan_reuse, H1_the_smallest_covering_bucket_is_used)
{
    Rig *rig = reusing_rig();
    rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    memcpy(rig->buckets, (orr_bucket[]){{1, 1, 1}, {1, 4, 1}, {1, 4, 2}, {2, 4, 3}},
           4 * sizeof(orr_bucket));
    rig->reuse.bucket_count = 4;
    rig_start(rig);
    orr_request a = rig_admit(rig, 1);
    orr_request b = rig_admit(rig, 1);
    ck_assert_int_eq(rig_job(rig, rig_run(rig, RIG_STEP_FOR({a, 1}))).bucket, 0);
    ck_assert_int_eq(rig_job(rig, rig_run(rig, RIG_STEP_FOR({a, 3}))).bucket, 1);
    ck_assert_int_eq(rig_job(rig, rig_run(rig, RIG_STEP_FOR({a, 1}))).bucket, 2);
    ck_assert_int_eq(rig_job(rig, rig_run(rig, RIG_STEP_FOR({a, 1}, {b, 1}))).bucket, 3);
    ck_assert_int_eq(rig_job(rig, rig_run(rig, RIG_STEP_FOR({a, 3}, {b, 1}))).bucket, -1);
    rig_finish(rig);
}

TEST(plan_reuse, H1_steps_in_flight_spread_over_the_lanes)
{
    Rig *rig = reusing_rig();
    rig->reuse.lanes = 2;
    rig_start(rig);
    orr_job jobs[4];
    for (size_t i = 0; i < 4; i++)
        jobs[i] = rig_submit(rig, RIG_STEP());
    for (size_t i = 0; i < 4; i++) {
        assert_ok(rig, orr_job_wait(rig->engine, jobs[i]));
        ck_assert_uint_eq(rig_job(rig, jobs[i]).lane, i % 2);
        ck_assert_int_eq(rig_job(rig, jobs[i]).replayed, i >= 2);
        ck_assert_str_eq(rig_read(rig, jobs[i], 0), "21,42,63,84");
    }
    ck_assert_int_eq(orr_now(rig->sim), 400);
    rig_finish(rig);
}

TEST(plan_reuse, H2_a_dynamic_node_is_keyed_by_tokens_and_furthest_position)
{
    Rig *rig = reusing_rig();
    single_out(rig, 1)->kind = ORR_NODE_DYNAMIC;
    rig_start(rig);
    ck_assert_int_eq(rig_plan(rig).nodes[0].kind, ORR_NODE_STATIC);
    ck_assert_int_eq(rig_plan(rig).nodes[1].kind, ORR_NODE_DYNAMIC);
    orr_request a = rig_admit(rig, 2);
    orr_request b = rig_admit(rig, 2);
    assert_contains(key_of(rig, RIG_STEP_FOR({a, 1})), "dynamic=1,1");
    assert_contains(key_of(rig, RIG_STEP_FOR({a, 1})), "dynamic=1,2");
    ck_assert_uint_eq(rig_count(rig, REPLAYS), 0);
    rig_run(rig, RIG_STEP_FOR({b, 1}));
    rig_run(rig, RIG_STEP_FOR({b, 1}));
    ck_assert_uint_eq(rig_count(rig, REPLAYS), 2);
    rig_finish(rig);
}

TEST_LOOP(plan_reuse, H2_H7_a_boundary_or_unstable_scratch_stays_eager, 2)
{
    Rig *rig = reusing_rig();
    rig->providers[0].binding = &(orr_workspace){.sequence_bytes = 16};
    orr_provider *provider = single_out(rig, 0);
    provider->kind = _i ? ORR_NODE_BOUNDARY : ORR_NODE_STATIC;
    provider->scratch = &(orr_workspace){.fixed_bytes = 16, .unstable = !_i};
    rig_start(rig);
    ck_assert_int_eq(rig_plan(rig).nodes[0].kind, ORR_NODE_BOUNDARY);
    ck_assert_str_eq(run_on_device(rig), "bind compute0 compute1");
    ck_assert_str_eq(run_on_device(rig), "bind compute0 replay1");
    rig_run(rig, RIG_STEP(.path = ORR_PATH_REPLAY_WITH_BOUNDARIES));
    assert_fails(rig, rig_refusal(rig, RIG_STEP(.path = ORR_PATH_REPLAYED_ONLY)), ORR_NOT_SUBMITTED,
                 "replay");
    rig_finish(rig);
}

TEST(plan_reuse, H2_a_boundary_in_the_middle_makes_two_segments)
{
    Rig *rig = reusing_rig();
    single_out(rig, 1)->kind = ORR_NODE_BOUNDARY;
    rig->values[4] = (orr_value){.name = "z", .signature = rig->values[3].signature};
    const char *const wiring[] = {"y", "w", "z", NULL};
    orr_node nodes[] = {rig->nodes[0],
                        rig->nodes[1],
                        {.id = "third", .operation = &rig->operation, .values = wiring}};
    rig->model.nodes = nodes;
    rig->model.node_count = 3;
    rig->model.value_count = 5;
    rig->outputs[0].value = "z";
    rig_start(rig);
    rig_run(rig, RIG_STEP_FOR({.tokens = 1}));
    orr_job job = rig_run(rig, RIG_STEP());
    ck_assert_str_eq(rig_commands(rig, job), "upload replay0 compute1 replay2");
    ck_assert_str_eq(rig_read(rig, job, 0), "31,62,93,124");
    rig_finish(rig);
}

TEST(plan_reuse, H3_only_stable_addresses_are_captured)
{
    Rig *rig = reusing_rig();
    orr_provider *provider = single_out(rig, 0);
    provider->captured_ports = 1U << 1 | 1U << 2; /* the weight and h */
    rig_start(rig);
    ck_assert(rig_plan(rig).nodes[0].rebound && rig_plan(rig).nodes[1].rebound);
    provider->captured_ports = 1U << 0;
    assert_fails(rig, rig_try(rig), ORR_PLAN,
                 "node 'first': port 0: provider 'shifter' captures 'x'");

    /* A packed input is rebound all the same. */
    rig_per_token(rig);
    rig_start(rig);
    rig_run(rig, RIG_STEP_FOR({.tokens = 1}));
    ck_assert_str_eq(run_on_device(rig), "replay0");
    rig_finish(rig);
}

TEST(plan_reuse, H3_a_binding_workspace_makes_the_scope_the_lane)
{
    Rig *rig = reusing_rig();
    rig->model.node_count = 1;
    rig->model.value_count = 3;
    rig->outputs[0].value = "h";
    rig_start(rig);
    ck_assert(!rig_plan(rig).nodes[0].lane_scope);
    rig->providers[0].binding = &(orr_workspace){.fixed_bytes = 16};
    rig_start(rig);
    ck_assert(rig_plan(rig).nodes[0].lane_scope);
    rig_finish(rig);
}

TEST(plan_reuse, H4_a_key_names_all_but_the_request)
{
    Rig *rig = reusing_rig();
    rig->buckets[0] = (orr_bucket){2, 4, 8};
    rig_start(rig);
    orr_device_info device = {0};
    assert_ok(rig, orr_device_describe(rig->sim, 0, &device));
    const char *key = key_of(rig, RIG_STEP_FOR({rig_admit(rig, 3), 3}));
    orr_job replay = rig_run(rig, RIG_STEP_FOR({rig_admit(rig, 3), 3}));
    g_autofree char *expected =
        g_strdup_printf("plan=%.12s device=%.12s lane=%" G_GUINT64_FORMAT
                        " slot=0 bucket=2,4,8 layout=%.12s work=1,3",
                        rig_plan(rig).hash, device.fingerprint,
                        rig_job(rig, replay).bundle[0]->event_domain.id, rig->calls[0].call.layout);
    ck_assert_str_eq(key, expected);
    ck_assert_str_eq(rig_sql(rig, "SELECT program FROM segment"), key);

    /* An equal plan has other buffers, so it must not replay this one's program. */
    assert_ok(rig, orr_plan_create(rig->engine, &rig->model, &rig->policy, &rig->plan));
    ck_assert_str_ne(key_of(rig, RIG_STEP_FOR({.tokens = 3})), key);
    rig_finish(rig);
}

TEST(plan_reuse, H4_replaying_under_another_key_is_contract)
{
    Rig *rig = reusing_rig();
    rig->buckets[0].tokens = 2;
    rig_start(rig);
    const char *one = key_of(rig, RIG_STEP());
    const char *two = key_of(rig, RIG_STEP_FOR({.tokens = 2}));
    assert_fails(rig, rig_refusal(rig, RIG_STEP(.program = two)), ORR_CONTRACT, one);
    ck_assert_uint_eq(rig_count(rig, SUBMISSIONS), 2);
    ck_assert(rig_job(rig, rig_run(rig, RIG_STEP(.program = one))).replayed);
    rig_finish(rig);
}

TEST(plan_reuse, H5_a_sealed_or_full_catalogue_leaves_new_shapes_eager)
{
    Rig *rig = reusing_rig();
    rig->buckets[0].tokens = 4;
    rig->reuse.max_programs = 1;
    rig_start(rig);
    rig_run(rig, RIG_STEP());
    ck_assert(!rig_job(rig, rig_run(rig, RIG_STEP_FOR({.tokens = 2}))).captured);

    rig->reuse.max_programs = 0;
    rig_start(rig);
    rig_run(rig, RIG_STEP());
    assert_ok(rig, orr_device_control(rig->sim, 0, ORR_SEAL_CATALOGUE));
    ck_assert(!rig_job(rig, rig_run(rig, RIG_STEP_FOR({.tokens = 2}))).captured);
    ck_assert(rig_job(rig, rig_run(rig, RIG_STEP())).replayed);
    rig_finish(rig);
}

TEST(plan_reuse, H7_a_replay_encodes_only_bindings_and_saves_their_host_time)
{
    Rig *rig = reusing_rig();
    rig->providers[0].binding = &(orr_workspace){.sequence_bytes = 16};
    rig->providers[0].encode_ns = 1000;
    rig_start(rig);
    run_on_device(rig);
    ck_assert_int_eq(orr_now(rig->sim), 2200);
    rig->call_count = 0;
    ck_assert_str_eq(run_on_device(rig), "bind replay0");
    ck_assert_int_eq(orr_now(rig->sim), 2400);
    ck_assert_uint_eq(rig->call_count, 2);
    ck_assert_int_eq(rig->calls[0].call.phase, ORR_PHASE_DYNAMIC_BINDING);
    ck_assert_int_eq(rig->calls[1].call.phase, ORR_PHASE_DYNAMIC_BINDING);
    rig_finish(rig);
}

TEST(plan_reuse, H8_replayed_and_eager_steps_give_the_same_bytes)
{
    Rig *rig = reusing_rig();
    rig_start(rig);
    rig_run(rig, RIG_STEP_FOR({.tokens = 1})); /* captured on zeros */
    orr_job replayed = rig_run(rig, RIG_STEP(.path = ORR_PATH_REPLAYED_ONLY));
    orr_job eager = rig_run(rig, RIG_STEP(.path = ORR_PATH_EAGER_ONLY));
    ck_assert(rig_job(rig, replayed).replayed && !rig_job(rig, eager).replayed);
    ck_assert_str_eq(rig_read(rig, replayed, 0), "21,42,63,84");
    ck_assert_str_eq(rig_read(rig, eager, 0), "21,42,63,84");
    rig_finish(rig);
}

TEST(plan_reuse, H8_a_policy_can_demand_that_providers_promise_it)
{
    Rig *rig = reusing_rig();
    rig->reuse.exact_replay = true;
    assert_fails(rig, rig_try(rig), ORR_PLAN, "'shifter' does not promise `exact_replay`");
    rig->providers[0].exact_replay = true;
    rig_start(rig);
    rig_finish(rig);
}

TEST(plan_reuse, a_cleared_catalogue_costs_one_refused_step)
{
    Rig *rig = reusing_rig();
    rig_start(rig);
    rig_run(rig, RIG_STEP());
    assert_ok(rig, orr_device_control(rig->sim, 0, ORR_CLEAR_CATALOGUE));
    assert_fails(rig, rig_refusal(rig, RIG_STEP()), ORR_CONTRACT, "program");
    ck_assert(rig_job(rig, rig_run(rig, RIG_STEP())).captured);
    rig_finish(rig);
}
