/* The example that the tests of plans start from, and vary before they call rig_start().
 *
 * Two nodes of the operation "shift" share a weight: x -> first -> h -> second -> y, all f32[4].
 * Its kernel adds the weight, 10,20,30,40, so the input 1,2,3,4 gives 21,42,63,84. */
#pragma once

#include "sim/api/orrery-plan.h"
#include "tests/support/test.h"

#include <string.h>

#define RIG_ROOM 8

/* What a provider was told in one call. */
typedef struct {
    orr_provider_call call; /* its arrays are gone; the following are copies */
    uint64_t requests[2];
    orr_sequence sequences[2];
    orr_binding resources[RIG_ROOM];
} RigCall;

typedef struct {
    const char *settings; /* of the device */
    orr_port ports[RIG_ROOM];
    orr_operation operation;
    orr_provider providers[RIG_ROOM];
    orr_engine_options options;
    orr_value values[RIG_ROOM];
    const char *wiring[2][RIG_ROOM];
    orr_node nodes[2];
    orr_output outputs[RIG_ROOM];
    orr_model model;
    orr_admission admission; /* the rules' example; `policy` does not point here at first */
    orr_bucket buckets[RIG_ROOM];
    orr_reuse reuse; /* one lane and the bucket (1,1,1); likewise */
    orr_policy policy;

    orr_sim *sim;
    orr_engine *engine;
    orr_plan plan;
    RigCall calls[64];
    size_t call_count;
} Rig;

extern const float rig_input[4];

Rig *rig_new(void);

/* Makes x, h and y one f32[4] for each token. */
void rig_per_token(Rig *rig);

/* Gives both nodes another port, for a state of u8[4]. State per token is limited to 16 tokens. */
orr_value *rig_add_state(Rig *rig, const char *name, orr_role role, orr_scale scale);

/* Makes the simulator if there is none; then a new engine and plan, whose status it returns. */
orr_status rig_try(Rig *rig);
#define rig_start(rig) assert_ok(rig, rig_try(rig))

/* Destroys it all, and fails the test on a race, a deadlock or a leak. */
void rig_finish(Rig *rig);

/* A step of one anonymous token on rig_input. */
#define RIG_STEP(...)                                                                              \
    (&(orr_step){.inputs = &(orr_tensor){.data = rig_input}, .input_count = 1, __VA_ARGS__})

/* A step on zeros: RIG_STEP_FOR({a, 5}, {b, 1}). */
#define RIG_STEP_FOR(...)                                                                          \
    (&(orr_step){.inputs = &(orr_tensor){0},                                                       \
                 .input_count = 1,                                                                 \
                 .participants = (orr_participant[]){__VA_ARGS__},                                 \
                 .participant_count =                                                              \
                     sizeof((orr_participant[]){__VA_ARGS__}) / sizeof(orr_participant)})

/* Each of the following fails the test if its call fails. */

orr_job rig_submit(Rig *rig, const orr_step *step);
orr_job rig_run(Rig *rig, const orr_step *step); /* and waits */
orr_request rig_admit(Rig *rig, uint32_t tokens);
orr_buffer rig_buffer(Rig *rig, const float *elements, size_t count);

orr_engine_info rig_engine(Rig *rig);
orr_plan_info rig_plan(Rig *rig);
orr_request_info rig_request(Rig *rig, orr_request request);
orr_job_info rig_job(Rig *rig, orr_job job);

/* A tensor of the bundle, as floats: "21,42,63,84". */
const char *rig_read(Rig *rig, orr_job job, size_t index);

/* The commands of the job's batch, each as its phase and node: "init bind compute0 replay1". */
const char *rig_commands(Rig *rig, orr_job job);

/* "|" between columns, and ";" between rows. */
const char *rig_sql(Rig *rig, const char *sql);

/* The status of a submit that is expected to fail. */
orr_status rig_refusal(Rig *rig, const orr_step *step);

#define rig_count(rig, counter) orr_counter_get((rig)->sim, ORR_COUNT_##counter)

#define assert_ok(rig, call)                                                                       \
    do {                                                                                           \
        orr_status got_ = (call);                                                                  \
        ck_assert_msg(got_ == ORR_OK, "%s: %s", #call, orr_last_error((rig)->sim)->message);       \
    } while (0)

/* The call fails with that kind, and a message that has `part` in it. */
#define assert_fails(rig, call, expected, part)                                                    \
    do {                                                                                           \
        orr_status got_ = (call);                                                                  \
        const orr_error *error_ = orr_last_error((rig)->sim);                                      \
        ck_assert_msg(got_ == (expected) && error_->kind == got_, "%s is %s: %s", #call,           \
                      orr_status_name(got_), got_ ? error_->message : "");                         \
        assert_contains(error_->message, part);                                                    \
    } while (0)
