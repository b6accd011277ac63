/* One step of a plan. It is checked (step.c), lowered to a batch (lower.c, encode.c), followed to
 * its end (job.c), and then holds a bundle (bundle.c). */
#pragma once

#include "sim/plan/request.h"

typedef struct {
    OrrRequest *request; /* or NULL */
    uint32_t tokens;
} OrrMember;

/* The buffer of a resource whose home is the step. */
typedef struct {
    orr_buffer buffer;
    const orr_storage_class *storage;
    bool given; /* it is an input's, which goes back to the caller after a failure */
} OrrStepBuffer;

/* A tensor of a bundle. */
typedef struct {
    orr_tensor tensor;
    const OrrTerminal *terminal;
    const orr_storage_class *storage;
    uint64_t source_bytes; /* of what a lazy tensor is gathered from */
    bool taken;
} OrrBundled;

typedef struct {
    uint64_t id;
    OrrPlan *plan;
    OrrCopies *copies;
    orr_job_state state;
    GList link; /* in the engine's `queued` or `unproven`, or in its lane's `running` */

    /* The step. */
    OrrMember *members; /* NULL once it has let go of them */
    orr_work work;
    orr_tensor *inputs;
    orr_path path;
    orr_timing timing;
    const char *wanted_program;
    bool borrows;
    OrrStepBuffer *buffers;

    /* How it ran. */
    OrrLane *lane; /* NULL unless it was, or may have been, submitted */
    int32_t bucket;
    const char *program;
    bool captured, replayed;
    orr_fence fence;
    bool doomed; /* another job spoiled the state that it shares */

    /* Its outcome, and who has seen it. */
    OrrProblem failure;
    OrrBundled *bundle;
    const orr_tensor **tensors; /* those of the bundle, for the caller */
    size_t bundle_count;
    bool awaited; /* a thread is in orr_job_wait() */
    bool yielded;
    bool dropped;
} OrrJob;

static inline orr_status orr_job_find(orr_engine *engine, orr_job handle, OrrJob **out_job)
{
    return orr_handles_find(&engine->jobs, handle.id, handle.owner, ORR_FREED, out_job,
                            &engine->problem);
}

/* ---- step.c ---- */

/* Checks a step, and fills in a job that has its plan and its copies. */
orr_status orr_job_read_step(OrrJob *job, const orr_step *step);

/* Whether its requests can take part now. A held job is asked again when it starts. */
orr_status orr_job_check_members(OrrJob *job);

/* The bytes that a resource takes in this job. */
orr_status orr_job_measure(const OrrJob *job, const OrrResource *resource, uint64_t *out_bytes);

/* ---- lower.c ---- */

/* Submits the job's batch. If that may have run, whatever is returned, the job now has a lane. */
orr_status orr_job_lower(OrrJob *job);

/* ---- bundle.c ---- */

/* Makes the bundle of its outputs, or of its inputs, and frees the step's other buffers. */
void orr_bundle_outputs(OrrJob *job);
void orr_bundle_inputs(OrrJob *job);

/* Frees the buffers that the job still has, with or without those that were given to it. */
void orr_bundle_free(OrrJob *job, bool given_too);

/* ---- job.c ---- */

/* Gives up its handle. */
void orr_job_drop(void *job);

/* Starts the jobs whose worker is no longer held, and ends those that nobody will wait for. */
void orr_jobs_catch_up(orr_engine *engine);

orr_status orr_jobs_recover(orr_engine *engine);

/* For an engine's end: submits what is held, and stops following what has not ended. */
void orr_jobs_abandon(orr_engine *engine);
