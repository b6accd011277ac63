/* Arguments that make no sense, and the layout that programs are compiled against. */
#include "tests/plan/rig.h"

#include <stddef.h>

TEST(plan_misuse, null_arguments_are_refused)
{
    Rig *rig = rig_new();
    rig_start(rig);
    orr_engine *engine = rig->engine;
    orr_engine *none;
    orr_plan plan;
    orr_job job = rig_run(rig, RIG_STEP());
    orr_status refusals[] = {
        orr_engine_create(NULL, NULL, &none),
        orr_engine_create(rig->sim, NULL, NULL),
        orr_engine_create(rig->sim, &(orr_engine_options){.provider_count = 1}, &none),
        orr_engine_create(rig->sim, &(orr_engine_options){.storage_count = 1}, &none),
        orr_engine_replace(NULL, NULL),
        orr_engine_describe(engine, NULL),
        orr_engine_control(engine, (orr_engine_action)9),
        orr_plan_create(engine, NULL, NULL, &plan),
        orr_plan_create(engine, &rig->model, NULL, NULL),
        orr_plan_create(engine, &(orr_model){.node_count = 1}, NULL, &plan),
        orr_plan_create(engine, &(orr_model){.nodes = &(orr_node){.id = "n"}, .node_count = 1},
                        NULL, &plan),
        orr_plan_describe(engine, rig->plan, NULL),
        orr_request_admit(engine, rig->plan, NULL, NULL),
        orr_request_describe(engine, rig_admit(rig, 1), NULL),
        orr_job_submit(engine, rig->plan, RIG_STEP(), NULL),
        rig_refusal(rig, NULL),
        rig_refusal(rig, &(orr_step){.input_count = 1}),
        rig_refusal(rig, RIG_STEP(.participant_count = 1)),
        rig_refusal(rig, RIG_STEP(.path = (orr_path)9)),
        orr_job_describe(engine, job, NULL),
        orr_job_read(engine, job, 0, NULL, 16),
        orr_job_take(engine, job, 0, NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        ck_assert_msg(refusals[i] == ORR_INVALID, "call %zu is %s", i,
                      orr_status_name(refusals[i]));
    orr_engine_destroy(NULL);
    rig_finish(rig);
}

TEST(plan_misuse, a_buffer_has_one_owner)
{
    Rig *rig = rig_new();
    rig_start(rig);
    orr_tensor input = {.buffer = rig_buffer(rig, rig_input, 4)};
    const orr_step step = {.inputs = &input, .input_count = 1};
    orr_job first = rig_submit(rig, &step);
    assert_fails(rig, rig_refusal(rig, &step), ORR_BUSY, "input 'x': its buffer belongs to a job");
    assert_ok(rig, orr_job_wait(rig->engine, first));

    input = *rig_job(rig, first).bundle[0];
    assert_fails(rig, rig_refusal(rig, &step), ORR_BUSY, "take it out of its bundle");
    assert_ok(rig, orr_job_take(rig->engine, first, 0, &input.buffer));
    ck_assert_str_eq(rig_read(rig, rig_run(rig, &step), 0), "41,82,123,164");
    rig_finish(rig);
}

TEST(plan_misuse, a_destroyed_engine_s_handles_are_foreign_to_its_successors)
{
    Rig *rig = rig_new();
    rig_start(rig);
    for (int i = 0; i < 20; i++) { /* until one has the address of the last */
        orr_plan old = rig->plan;
        rig_start(rig);
        assert_fails(rig, orr_plan_release(rig->engine, old), ORR_FOREIGN, "another engine");
    }
    rig_finish(rig);
}

TEST(plan_misuse, sizes_that_no_step_could_have_are_refused_with_the_plan)
{
    Rig *rig = rig_new();
    rig->values[2].signature.shape[2] = 3;
    assert_fails(rig, rig_try(rig), ORR_INVALID, "value 'h': its `shape` has an extent of 0");
    rig->values[2].signature.shape[2] = 0;

    rig->providers[0].scratch = &(orr_workspace){.fixed_bytes = UINT64_MAX};
    assert_fails(rig, rig_try(rig), ORR_PLAN, "the size of 'first.scratch' overflows");
    rig->providers[0].scratch = &(orr_workspace){.token_bytes = UINT64_MAX / 2};
    rig->buckets[0].tokens = 3;
    rig->policy.reuse = &rig->reuse;
    assert_fails(rig, rig_try(rig), ORR_PLAN, "the size of 'first.scratch' overflows");
    rig_finish(rig);
}

TEST(plan_misuse, what_contradicts_itself_or_the_plan_is_refused)
{
    Rig *rig = rig_new();
    rig_start(rig);
    orr_request request;
    orr_request_options options = {.tokens = 2, .first_tokens = 3};
    assert_fails(rig, orr_request_admit(rig->engine, rig->plan, &options, &request), ORR_INVALID,
                 "`first_tokens` is 3, of only 2");
    assert_fails(rig, rig_refusal(rig, RIG_STEP(.path = ORR_PATH_REPLAY_WITH_BOUNDARIES)),
                 ORR_NOT_SUBMITTED, "no node is one");
    rig_finish(rig);
}

TEST(plan_misuse, K7_an_input_is_held_to_as_much_of_its_signature_as_it_gives)
{
    Rig *rig = rig_new();
    rig_start(rig);
    orr_tensor inputs[] = {{.signature.type = ORR_F32},
                           {.signature.shape = {4}},
                           {.signature.type = ORR_I32},
                           {.signature.shape = {2, 2}}};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        ck_assert_int_eq(rig_refusal(rig, &(orr_step){.inputs = &inputs[i], .input_count = 1}),
                         i < 2 ? ORR_OK : ORR_INVALID);
    rig_finish(rig);
}

TEST(plan_misuse, A2_ids_are_identifiers_and_names_are_unique)
{
    Rig *rig = rig_new();
    const char **ids[] = {&rig->options.name, &rig->operation.id, &rig->providers[0].id,
                          &rig->nodes[1].id};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        const char *good = *ids[i];
        *ids[i] = "no blanks";
        assert_fails(rig, rig_try(rig), ORR_INVALID, "'no blanks'");
        *ids[i] = good;
    }
    rig->nodes[1].id = "first";
    assert_fails(rig, rig_try(rig), ORR_PLAN, "two nodes are named 'first'");
    rig->values[3].name = "h";
    assert_fails(rig, rig_try(rig), ORR_PLAN, "two values are named 'h'");
    rig_finish(rig);
}

TEST(plan_misuse, sizes_beyond_the_device_are_refused_whole)
{
    Rig *rig = rig_new();
    rig->settings = "max_bindings=4 operations=shift";
    rig->values[4] = (orr_value){.name = "huge",
                                 .role = ORR_ROLE_WEIGHT,
                                 .signature = {ORR_F64, ORR_EXACT, {1U << 31, 1U << 31}}};
    rig->model.value_count = 5;
    assert_fails(rig, rig_try(rig), ORR_PLAN,
                 "value 'huge': the size of f64[2147483648,2147483648] overflows");
    rig->values[4].signature.shape[1] = 2;
    assert_fails(rig, rig_try(rig), ORR_OOM, "huge");
    ck_assert_uint_eq(rig_count(rig, LIVE_BUFFERS), 0);

    rig->model.value_count = 4;
    rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    assert_fails(rig, rig_try(rig), ORR_LIMIT, "node 'first': its kernel has 5 bindings");
    rig->operation.id = "other";
    assert_fails(rig, rig_try(rig), ORR_UNSUPPORTED, "not among the `operations`");
    rig_finish(rig);
}

TEST(plan_misuse, stale_and_foreign_handles_are_told_apart)
{
    Rig *rig = rig_new();
    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    rig_start(rig);
    orr_engine *other;
    assert_ok(rig, orr_engine_create(rig->sim, NULL, &other));
    assert_fails(rig, orr_plan_release(other, rig->plan), ORR_FOREIGN, "another engine");
    orr_engine_destroy(other);

    orr_request request = rig_admit(rig, 1);
    assert_fails(rig, rig_refusal(rig, RIG_STEP()), ORR_INVALID, "needs a `request`");
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({request, 1}, {request, 1})), ORR_INVALID,
                 "participant 1: its request is in the step twice");
    orr_job job = rig_run(rig, RIG_STEP_FOR({request, 1}));
    float elements[4];
    assert_fails(rig, orr_job_read(rig->engine, job, 1, elements, 16), ORR_RANGE, "no tensor 1");
    assert_fails(rig, orr_job_read(rig->engine, job, 0, elements, 15), ORR_LENGTH, "16 bytes");
    assert_ok(rig, orr_job_release(rig->engine, job));
    assert_fails(rig, orr_job_wait(rig->engine, job), ORR_FREED, "job 1 has been released");

    assert_ok(rig, orr_plan_release(rig->engine, rig->plan));
    assert_fails(rig, rig_refusal(rig, RIG_STEP()), ORR_FREED, "plan 1");
    assert_ok(rig, orr_plan_create(rig->engine, &rig->model, NULL, &rig->plan));
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({request, 1})), ORR_FOREIGN, "another plan");
    assert_ok(rig, orr_request_release(rig->engine, request));
    assert_fails(rig, orr_request_cancel(rig->engine, request), ORR_FREED, "request 1");
    rig_finish(rig);
}

static int provider_calls_back(const orr_provider_call *call G_GNUC_UNUSED,
                               orr_provider_failure *failure G_GNUC_UNUSED, void *data)
{
    Rig *rig = data;
    assert_fails(rig, orr_plan_release(rig->engine, rig->plan), ORR_CONTRACT, "its own engine");
    rig->call_count++;
    return 0;
}

static int kernel_calls_back(const orr_kernel_call *call G_GNUC_UNUSED, void *data)
{
    Rig *rig = data;
    ck_assert_int_eq(orr_plan_release(rig->engine, rig->plan), ORR_CONTRACT);
    rig->call_count++;
    return 0;
}

TEST(plan_misuse, callbacks_cannot_call_their_engine)
{
    Rig *rig = rig_new();
    rig->providers[0].function = provider_calls_back;
    rig_start(rig);
    orr_define(rig->sim,
               &(orr_kernel){
                   .name = "shifter", .fixed_ns = 1, .function = kernel_calls_back, .data = rig});
    rig_run(rig, RIG_STEP());
    ck_assert_uint_eq(rig->call_count, 4);
    rig_finish(rig);
}

TEST(plan_misuse, arrays_of_a_later_version_are_read_by_their_size)
{
    Rig *rig = rig_new();
    struct {
        orr_node node;
        uint64_t later;
    } nodes[] = {{rig->nodes[0], 0}, {rig->nodes[1], 0}};
    nodes[0].node.size = nodes[1].node.size = sizeof nodes[0];
    rig->model.nodes = &nodes[0].node;
    rig_start(rig);
    ck_assert_str_eq(rig_plan(rig).nodes[1].id, "second");
    nodes[1].later = 1;
    assert_fails(rig, rig_try(rig), ORR_UNSUPPORTED, "later version");
    nodes[0].node.size = 8;
    assert_fails(rig, rig_try(rig), ORR_INVALID, "`size` 8");
    rig_finish(rig);
}

/* Each struct's size, and the offset of its last member, where pointers have 8 bytes. */
#define PIN(type, size, last, offset)                                                              \
    {                                                                                              \
#type, sizeof(type), size, offsetof(type, last), offset                                    \
    }

TEST(plan_misuse, the_layout_of_version_1_never_changes)
{
    static const struct {
        const char *name;
        size_t size, pinned_size, offset, pinned_offset;
    } pins[] = {
        PIN(orr_plan, 16, owner, 8),
        PIN(orr_request, 16, owner, 8),
        PIN(orr_job, 16, owner, 8),
        PIN(orr_signature, 40, shape, 8),
        PIN(orr_port, 56, alignment, 48),
        PIN(orr_operation, 56, persistent, 52),
        PIN(orr_workspace, 40, unstable, 33),
        PIN(orr_sequence, 16, first_page, 12),
        PIN(orr_provider_call, 120, slot, 116),
        PIN(orr_provider_failure, 24, message, 16),
        PIN(orr_provider, 152, data, 144),
        PIN(orr_storage_class, 24, domain, 16),
        PIN(orr_engine_options, 72, default_storage, 64),
        PIN(orr_engine_info, 80, unfinished_jobs, 72),
        PIN(orr_part, 24, count, 16),
        PIN(orr_value, 112, checkpoint, 104),
        PIN(orr_node, 32, values, 24),
        PIN(orr_output, 32, stride, 24),
        PIN(orr_model, 80, metadata, 72),
        PIN(orr_admission, 48, never_defer, 41),
        PIN(orr_bucket, 12, pages, 8),
        PIN(orr_reuse, 40, exact_replay, 36),
        PIN(orr_policy, 48, sequences, 40),
        PIN(orr_node_info, 40, lane_scope, 37),
        PIN(orr_plan_info, 88, deferred, 84),
        PIN(orr_request_options, 16, first_tokens, 12),
        PIN(orr_request_info, 32, held_bytes, 24),
        PIN(orr_participant, 24, tokens, 16),
        PIN(orr_tensor, 136, lazy, 129),
        PIN(orr_step, 64, borrow, 56),
        PIN(orr_job_info, 64, bundle_count, 56),
    };
    for (size_t i = 0; sizeof(void *) == 8 && i < G_N_ELEMENTS(pins); i++)
        ck_assert_msg(pins[i].size == pins[i].pinned_size &&
                          pins[i].offset == pins[i].pinned_offset,
                      "%s has %zu bytes, and its last member is at %zu", pins[i].name, pins[i].size,
                      pins[i].offset);
}
