/* What lasts from step to step, and what must not: rules M5 to M7 and M10. */
#include "tests/plan/rig.h"

static const orr_sequence *sequences_of(const orr_kernel_call *call)
{
    return call->arguments[call->argument_count - 1].data;
}

/* The first node logs each participant's fixed state, and adds 1 to it. */
static int count_in_state(const orr_kernel_call *call, void *data)
{
    for (size_t i = 0; call->node == 0 && i < call->participants; i++) {
        uint8_t *state = (uint8_t *)call->arguments[3].data + 4 * sequences_of(call)[i].row;
        g_string_append_printf(data, "%d", state[3]++);
    }
    return 0;
}

static void define(Rig *rig, orr_kernel_function function, GString *log)
{
    orr_kernel kernel = {.name = "shifter", .fixed_ns = 100, .function = function, .data = log};
    assert_ok(rig, orr_define(rig->sim, &kernel));
}

TEST(plan_state, M5_fixed_state_is_zeroed_in_its_first_step_only)
{
    Rig *rig = rig_new();
    g_autoptr(GString) seen = g_string_new(NULL);
    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    rig->policy.reuse = &rig->reuse;
    rig_start(rig);
    define(rig, count_in_state, seen);

    orr_request a = rig_admit(rig, 1);
    ck_assert_uint_eq(rig_request(rig, a).held_bytes, 4);
    ck_assert_str_eq(rig_commands(rig, rig_run(rig, RIG_STEP_FOR({a, 1}))),
                     "init upload compute0 compute1");
    ck_assert_str_eq(rig_commands(rig, rig_run(rig, RIG_STEP_FOR({a, 1}))), "upload replay0");
    ck_assert_int_eq(rig->calls[0].resources[3].access, ORR_READ_WRITE);
    orr_request b = rig_admit(rig, 1);
    rig_run(rig, RIG_STEP_FOR({b, 1}, {a, 1}));
    ck_assert_str_eq(seen->str, "0102");

    /* The next request gets the row that still holds 3. */
    assert_ok(rig, orr_request_release(rig->engine, a));
    orr_request c = rig_admit(rig, 1);
    ck_assert_str_eq(rig_commands(rig, rig_run(rig, RIG_STEP_FOR({c, 1}))), "init upload replay0");
    ck_assert_str_eq(seen->str, "01020");
    rig_finish(rig);
}

TEST(plan_state, M5_F8_the_zeroing_repeats_on_a_retry)
{
    Rig *rig = rig_new();
    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    rig_start(rig);
    orr_request request = rig_admit(rig, 1);
    orr_switch_set(rig->sim, ORR_SUBMIT_REFUSES, 1);
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({request, 9})), ORR_NOT_SUBMITTED, "refuse");
    ck_assert_uint_eq(rig_request(rig, request).position, 0);
    ck_assert_uint_eq(rig_request(rig, request).pages, 1);

    orr_switch_set(rig->sim, ORR_SUBMIT_REFUSES, 0);
    ck_assert_str_eq(rig_commands(rig, rig_run(rig, RIG_STEP_FOR({request, 9}))),
                     "init upload bind compute0 compute1");
    ck_assert_str_eq(rig_commands(rig, rig_run(rig, RIG_STEP_FOR({request, 1}))),
                     "upload bind compute0 compute1");
    rig_finish(rig);
}

TEST(plan_state, M6_five_tokens_take_two_pages_and_seventeen_are_refused)
{
    Rig *rig = rig_new();
    rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    rig_start(rig);
    ck_assert_uint_eq(rig_plan(rig).page_bytes, 16);
    orr_request request = rig_admit(rig, 5);
    ck_assert_uint_eq(rig_request(rig, request).pages, 2);
    ck_assert_uint_eq(rig_request(rig, request).held_bytes, 32);
    rig_run(rig, RIG_STEP_FOR({request, 5}));
    ck_assert_uint_eq(rig->calls[0].call.page_count, 2);
    ck_assert_str_eq(rig_sql(rig, "SELECT tokens FROM attribution WHERE phase = 'compute'"), "5;5");

    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({request, 12})), ORR_PLAN,
                 "would have 17 tokens");
    rig_run(rig, RIG_STEP_FOR({request, 11}));
    ck_assert_uint_eq(rig_request(rig, request).pages, 4);
    assert_fails(
        rig,
        orr_request_admit(rig->engine, rig->plan, &(orr_request_options){.tokens = 17}, &request),
        ORR_PLAN, "`max_tokens` is 16");

    rig->model.max_tokens = 0;
    assert_fails(rig, rig_try(rig), ORR_PLAN, "give it `max_tokens`");
    rig->providers[0].binding = NULL;
    assert_fails(rig, rig_try(rig), ORR_PLAN,
                 "node 'first': port 3: state per token needs a binding");
    rig_finish(rig);
}

TEST(plan_state, M6_without_anything_token_sized_a_node_does_one_unit_of_work)
{
    Rig *rig = rig_new();
    rig->buckets[0].tokens = 8;
    rig->policy.reuse = &rig->reuse;
    rig_start(rig);
    orr_define(rig->sim, &(orr_kernel){.name = "shifter", .token_ns = 10});
    rig_run(rig, RIG_STEP_FOR({.tokens = 5}));
    ck_assert_str_eq(rig_sql(rig, "SELECT tokens FROM attribution WHERE phase = 'compute'"), "1;1");
    ck_assert(rig_job(rig, rig_run(rig, RIG_STEP_FOR({.tokens = 5}))).replayed);
    ck_assert_str_eq(rig_sql(rig, "SELECT duration_ns FROM dispatch"), "10;10;10;10");
    rig_finish(rig);
}

/* The first node marks each new token with its row and position, and logs the whole sequence. */
static int append_tokens(const orr_kernel_call *call, void *data)
{
    const orr_sequence *sequences = sequences_of(call);
    const uint32_t *table = (const uint32_t *)(sequences + call->participants);
    GString *log = g_string_truncate(data, call->node == 0 ? 0 : ((GString *)data)->len);
    for (size_t p = 0; call->node == 0 && p < call->participants; p++) {
        for (uint32_t t = 0; t < sequences[p].position + sequences[p].tokens; t++) {
            uint32_t page = table[sequences[p].first_page + t / 3];
            char *token = (char *)call->arguments[3].data + (page * 3 + t % 3) * 4;
            if (t >= sequences[p].position)
                g_snprintf(token, 4, "%c%u", 'a' + (int)sequences[p].row, t);
            g_string_append(log, token);
        }
    }
    return 0;
}

TEST(plan_state, M6_interleaved_requests_find_their_own_tokens_through_the_page_table)
{
    Rig *rig = rig_new();
    g_autoptr(GString) seen = g_string_new(NULL);
    rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    rig->model.page_tokens = 3;
    rig->buckets[0] = (orr_bucket){2, 2, 8};
    rig->policy.reuse = &rig->reuse;
    rig_start(rig);
    define(rig, append_tokens, seen);
    orr_request a = rig_admit(rig, 2);
    orr_request b = rig_admit(rig, 1);
    rig_run(rig, RIG_STEP_FOR({a, 2}));
    for (int i = 0; i < 5; i++)
        rig_run(rig, RIG_STEP_FOR({b, 1}, {a, 1}));
    ck_assert_uint_eq(rig_count(rig, REPLAYS), 4);
    ck_assert_str_eq(seen->str, "b0b1b2b3b4a0a1a2a3a4a5a6");
    ck_assert_uint_eq(rig_plan(rig).used_bytes, (2 + 3) * 12);
    rig_finish(rig);
}

TEST(plan_state, M6_contiguous_storage_takes_a_whole_sequence_at_once)
{
    Rig *rig = rig_new();
    rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    rig->ports[3].paged = false;
    rig->policy =
        (orr_policy){.profiles = &(orr_profile){ORR_ARENA_CONTIGUOUS, 0}, .profile_count = 1};
    rig_start(rig);
    ck_assert_uint_eq(rig_request(rig, rig_admit(rig, 5)).held_bytes, 64);
    rig_finish(rig);
}

TEST(plan_state, M7_recurrent_state_is_a_second_zeroed_row_beside_paged_state)
{
    Rig *rig = rig_new();
    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    orr_value *recurrent = rig_add_state(rig, "r", ORR_ROLE_RECURRENT_STATE, ORR_PER_SEQUENCE);
    assert_fails(rig, rig_try(rig), ORR_PLAN, "value 'r': recurrent state needs state per token");
    orr_value *paged = rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    rig_start(rig);
    orr_request request = rig_admit(rig, 1);
    ck_assert_uint_eq(rig_request(rig, request).held_bytes, 4 + 4 + 16);
    rig_run(rig, RIG_STEP_FOR({request, 1}));
    rig_run(rig, RIG_STEP_FOR({request, 1}));
    ck_assert_str_eq(rig_sql(rig, "SELECT buffer_name, b.bytes FROM binding b JOIN command c ON "
                                  "c.id = b.command_id WHERE c.kind = 'fill'"),
                     "s|4;r|4");

    recurrent->checkpoint = true;
    assert_fails(rig, rig_try(rig), ORR_UNSUPPORTED, "value 'r': it cannot be checkpointed");
    recurrent->checkpoint = false;
    paged->checkpoint = true;
    assert_fails(rig, rig_try(rig), ORR_UNSUPPORTED, "value 'kv'");
    recurrent->signature.scale = ORR_PER_TOKEN;
    assert_fails(rig, rig_try(rig), ORR_PLAN, "must be per sequence");
    rig_finish(rig);
}

static int soil_scratch(const orr_kernel_call *call, void *data)
{
    uint8_t *scratch = call->arguments[3].data;
    g_string_append_printf(data, "%02x ", *scratch);
    *scratch = 7;
    return 0;
}

TEST_LOOP(plan_state, M10_only_zeroed_scratch_is_zeroed_and_in_every_step, 2)
{
    Rig *rig = rig_new();
    g_autoptr(GString) seen = g_string_new(NULL);
    rig->providers[0].scratch = &(orr_workspace){.fixed_bytes = 16, .zeroed = _i};
    rig->policy.reuse = &rig->reuse;
    rig_start(rig);
    define(rig, soil_scratch, seen);
    rig_run(rig, RIG_STEP());
    ck_assert_str_eq(rig_commands(rig, rig_run(rig, RIG_STEP())),
                     _i ? "init0 init1 upload replay0" : "upload replay0");
    ck_assert_str_eq(seen->str, _i ? "00 00 00 00 " : "a5 a5 07 07 ");
    rig_finish(rig);
}

TEST(plan_state, a_persistent_workspace_keeps_its_bytes_across_buckets)
{
    Rig *rig = rig_new();
    g_autoptr(GString) seen = g_string_new(NULL);
    rig->providers[0].persistent = &(orr_workspace){.sequence_bytes = 3};
    rig->policy = (orr_policy){.reuse = &rig->reuse, .sequences = 10};
    rig_start(rig);
    define(rig, soil_scratch, seen);
    rig_run(rig, RIG_STEP());
    rig_run(rig, RIG_STEP_FOR({.tokens = 2}));
    ck_assert_str_eq(seen->str, "00 00 07 07 ");
    ck_assert_uint_eq(rig->calls[0].resources[3].bytes, 32);
    rig_finish(rig);
}

/* The step fails at its fence, in a kernel that does not compile, or with the next in flight. */
TEST_LOOP(plan_state, G4_a_failed_step_costs_only_its_participants_their_state, 3)
{
    Rig *rig = rig_new();
    g_autoptr(GString) seen = g_string_new(NULL);
    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    rig_start(rig);
    define(rig, count_in_state, seen);
    orr_request unlucky = rig_admit(rig, 1);
    orr_request follower = rig_admit(rig, 1);
    orr_request bystander = rig_admit(rig, 1);
    rig_run(rig, RIG_STEP_FOR({bystander, 1}));

    orr_error fault = {.kind = _i == 1 ? ORR_COMPILE : ORR_DISPATCH, .message = "bad luck"};
    assert_ok(rig, _i == 1 ? orr_inject(rig->sim, ORR_AT_COMPILE, &fault)
                           : orr_force(rig->sim, 2, ORR_FORCE_FAILED, &fault));
    orr_job job = rig_submit(rig, RIG_STEP_FOR({unlucky, 1}));
    orr_job next = _i == 2 ? rig_submit(rig, RIG_STEP_FOR({follower, 1})) : (orr_job){0};
    assert_fails(rig, orr_job_wait(rig->engine, job), _i == 1 ? ORR_UNWRITTEN : ORR_DISPATCH,
                 "bad luck");
    if (next.id) {
        ck_assert_int_eq(rig_request(rig, follower).state, ORR_REQUEST_FAILED);
        ck_assert_int_eq(orr_job_wait(rig->engine, next), ORR_UNWRITTEN);
    }
    ck_assert_int_eq(rig_request(rig, unlucky).state, ORR_REQUEST_FAILED);
    ck_assert_uint_eq(rig_plan(rig).active, next.id ? 1 : 2);
    assert_fails(rig, rig_refusal(rig, RIG_STEP_FOR({unlucky, 1})), ORR_UNWRITTEN, "release it");

    g_string_truncate(seen, 0);
    rig_run(rig, RIG_STEP_FOR({bystander, 1}));
    rig_run(rig, RIG_STEP_FOR({bystander, 1}));
    ck_assert_str_eq(seen->str, "12");
    ck_assert_str_eq(rig_sql(rig, "SELECT count(*) FROM dispatch WHERE name = 'reclaim_state'"),
                     "1");
    rig_finish(rig);
}
