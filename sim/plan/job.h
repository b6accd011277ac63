/* A job: one step of a plan. It is checked (step.c), lowered to a batch (lower.c, encode.c),
 * followed to its end (job.c), and then holds its tensors in a bundle (bundle.c). */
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
    OrrMember *members; /* NULL once the job has ended */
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
    bool doomed; /* an earlier job failed, and corrupted the state that they share */

    /* Its outcome, and who has seen it. */
    OrrProblem failure;
    OrrBundled *bundle;
    const orr_tensor **tensors; /* those of the bundle, for the caller */
    size_t bundle_count;
    bool awaited; /* a thread is in orr_job_wait() */
    bool yielded;
    bool dropped;
} OrrJob;

/* Checks a step, submits or queues it, and gives the job a handle. */
orr_status orr_job_add(OrrPlan *plan, const orr_step *step, orr_job *out_job);

/* Ends a running job, and returns true, if its fence has completed. */
bool orr_job_poll(OrrJob *job);

/* Waits for the job and returns its outcome. A second call is refused. */
orr_status orr_job_collect(OrrJob *job);

/* Gives up its handle. */
void orr_job_drop(void *job);

/* Starts the jobs whose worker is no longer held, and ends those that nobody will wait for. */
void orr_jobs_catch_up(orr_engine *engine);

orr_status orr_jobs_recover(orr_engine *engine);

/* For an engine's end: submits what is held, and stops following what has not ended. */
void orr_jobs_abandon(orr_engine *engine);
