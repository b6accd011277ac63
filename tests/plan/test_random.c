/* Seeded calls in any order, under faults: room is never miscounted, no request sees another's
 * state, and nothing leaks or races. */
#include "tests/plan/rig.h"

#define PLACES 6

typedef struct {
    Rig *rig;
    uint64_t seed;
    orr_request requests[PLACES];
    orr_job jobs[PLACES];
    bool held;
    int checked_steps;
} Walk;

static uint32_t below(Walk *walk, uint32_t limit)
{
    walk->seed = walk->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(walk->seed >> 33) % limit;
}

/* A request's fixed state is its position, so a lost zeroing or a shared row shows. */
static int keep_position(const orr_kernel_call *call, void *data)
{
    const orr_sequence *sequences = call->arguments[call->argument_count - 1].data;
    for (size_t i = 0; call->node == 0 && i < call->participants; i++) {
        uint32_t *state = (uint32_t *)call->arguments[3].data + sequences[i].row;
        if (*state != sequences[i].position)
            return 99;
        *state += sequences[i].tokens;
        ((Walk *)data)->checked_steps++;
    }
    return 0;
}

static void submit(Walk *walk, orr_job *job)
{
    orr_participant participants[PLACES];
    orr_step step = {.participants = participants, .inputs = &(orr_tensor){0}, .input_count = 1};
    for (size_t i = 0; i < PLACES; i++)
        if (walk->requests[i].id && below(walk, 2) &&
            rig_request(walk->rig, walk->requests[i]).state == ORR_REQUEST_ADMITTED)
            participants[step.participant_count++] =
                (orr_participant){walk->requests[i], 1 + below(walk, 2)};
    orr_job_submit(walk->rig->engine, walk->rig->plan, &step, job);
}

static void misbehave(Walk *walk)
{
    static const orr_fault_point points[] = {ORR_AT_ALLOC, ORR_AT_UPLOAD, ORR_AT_DISPATCH,
                                             ORR_AT_COMPILE};
    static const orr_switch switches[] = {ORR_SUBMIT_REFUSES, ORR_SUBMIT_CRASHES, ORR_SPAWN_FAILS,
                                          ORR_WORKER_CRASHES};
    orr_sim *sim = walk->rig->sim;
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        orr_switch_set(sim, switches[i], below(walk, 16) == 0);
    if (below(walk, 3) == 0)
        orr_inject(sim, points[below(walk, 4)], &(orr_error){.kind = ORR_COMPILE});
    if (below(walk, 3) == 0)
        orr_force(sim, rig_count(walk->rig, SUBMISSIONS) + 1, ORR_FORCE_FAILED, NULL);
    walk->held = below(walk, 4) == 0;
    orr_hold(sim, ORR_HOLD_WORKER, walk->held ? ORR_HOLD_ARM : ORR_HOLD_RELEASE, NULL);
    assert_ok(walk->rig, orr_engine_control(walk->rig->engine, ORR_ENGINE_RECOVER));
}

static void take_step(Walk *walk)
{
    Rig *rig = walk->rig;
    orr_request *request = &walk->requests[below(walk, PLACES)];
    orr_job *job = &walk->jobs[below(walk, PLACES)];
    uint32_t choice = below(walk, 20);
    if (choice < 3) {
        orr_request_release(rig->engine, *request);
        orr_request_admit(rig->engine, rig->plan, &(orr_request_options){.tokens = below(walk, 9)},
                          request);
    } else if (choice < 4) {
        orr_request_cancel(rig->engine, *request);
    } else if (choice < 12) {
        orr_job_release(rig->engine, *job);
        submit(walk, job);
    } else if (choice < 16 && !walk->held) {
        if (orr_job_wait(rig->engine, *job) != ORR_OK)
            ck_assert_ptr_null(strstr(orr_last_error(rig->sim)->message, "code 99"));
    } else if (choice < 19) {
        orr_think(rig->sim, below(walk, 400));
    } else {
        misbehave(walk);
    }
}

TEST_LOOP(plan_random, any_order_of_calls_and_faults_keeps_the_books, 20)
{
    Walk walk = {.rig = rig_new(), .seed = (uint64_t)_i};
    Rig *rig = walk.rig;
    rig_add_state(rig, "s", ORR_ROLE_STATE, ORR_PER_SEQUENCE);
    rig_add_state(rig, "kv", ORR_ROLE_STATE, ORR_PER_TOKEN);
    rig->admission = (orr_admission){.capacity_bytes = 160,
                                     .sequences = 4,
                                     .queue_depth = 2,
                                     .step_tokens = 6,
                                     .cancel_steps = 1 + (uint32_t)_i % 3};
    rig->buckets[0] = (orr_bucket){2, 3, 6};
    rig->policy = (orr_policy){.admission = &rig->admission, .reuse = &rig->reuse};
    rig_start(rig);
    orr_define(
        rig->sim,
        &(orr_kernel){.name = "shifter", .fixed_ns = 50, .function = keep_position, .data = &walk});

    for (int i = 0; i < 1500; i++) {
        take_step(&walk);
        orr_plan_info plan = rig_plan(rig);
        ck_assert(plan.used_bytes <= 160 && plan.active <= 4 && plan.deferred <= 2);
    }
    ck_assert_int_gt(walk.checked_steps, 30);

    orr_hold(rig->sim, ORR_HOLD_WORKER, ORR_HOLD_RELEASE, NULL);
    for (size_t i = 0; i < PLACES; i++) {
        orr_job_release(rig->engine, walk.jobs[i]);
        orr_request_release(rig->engine, walk.requests[i]);
    }
    orr_think(rig->sim, 1000000);
    assert_ok(rig, orr_engine_control(rig->engine, ORR_ENGINE_RECOVER));
    ck_assert_uint_eq(rig_engine(rig).unfinished_jobs, 0);
    ck_assert(rig_plan(rig).used_bytes == 0 && rig_plan(rig).active == 0);
    rig_finish(rig);
}
