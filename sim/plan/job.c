/* The life of a job (K3-K7): queued while its worker is held, running on a lane, then ended; or
 * unproven, until a recovery. It is freed once it has ended and its handle is gone. */
#include "sim/plan/job.h"

#include "sim/plan/bundle.h"
#include "sim/plan/lower.h"
#include "sim/plan/step.h"

/* ---- Ending ---- */

static void let_members_go(OrrJob *job)
{
    for (size_t i = 0; job->members && i < job->work.participants; i++) {
        OrrRequest *request = job->members[i].request;
        if (request && job->lane)
            orr_request_job_ended(request);
        if (request)
            orr_request_unref(request);
    }
    job->members = NULL;
}

static void free_job(OrrJob *job)
{
    let_members_go(job);
    orr_bundle_free(job, true);
    if (job->fence.id)
        orr_fence_release(job->plan->engine->sim, job->fence);
    orr_problem_clear(&job->failure);
    g_ptr_array_unref(job->copies);
    orr_plan_unref(job->plan);
    g_free(job);
}

static void join(OrrJob *job, GQueue *queue)
{
    job->link.data = job;
    g_queue_push_tail_link(queue, &job->link);
    job->plan->engine->unfinished_jobs++;
}

static void leave(OrrJob *job, GQueue *queue)
{
    g_queue_unlink(queue, &job->link);
    job->link.data = NULL;
    job->plan->engine->unfinished_jobs--;
}

/* Moves the failure that has just happened, ours or the simulator's, into the job. */
static void keep_failure(OrrJob *job)
{
    orr_engine *engine = job->plan->engine;
    orr_problem_copy(&job->failure, engine->problem.error.kind != ORR_OK
                                        ? &engine->problem.error
                                        : orr_last_error(engine->sim));
    orr_problem_clear(&engine->problem);
}

static void fail_members(const OrrJob *job)
{
    for (size_t i = 0; i < job->work.participants; i++)
        if (job->members[i].request)
            orr_request_fail(job->members[i].request);
}

/* A failed job may have corrupted shared state, and the device skips queued work that reads it. So
 * the lane's other jobs fail their requests now, before a step can run on stale state. */
static void spoil(OrrJob *job)
{
    fail_members(job);
    if (!job->plan->blueprint.shared->len || job->doomed)
        return;
    job->plan->spoiled = true;
    for (GList *link = job->lane->running.head; link; link = link->next) {
        ((OrrJob *)link->data)->doomed = true;
        fail_members(link->data);
    }
}

/* The device may still be running the job, so it keeps its memory until a recovery (G5, K6). */
static void leave_unproven(OrrJob *job)
{
    orr_engine *engine = job->plan->engine;
    g_autofree char *message =
        g_strdup_printf("a job of plan '%.200s' may still be using its memory, which is kept "
                        "until ORR_ENGINE_RECOVER: %.3000s",
                        job->plan->blueprint.name, job->failure.error.message);
    orr_diagnose(engine->sim, "retirement-unproven", message);
    job->state = ORR_JOB_INDETERMINATE;
    if (job->lane)
        job->lane->doubtful = true;
    join(job, &engine->unproven);
}

/* Ends a job that has left its queue. Frees it if its handle is gone. */
static void finish(OrrJob *job, orr_status status)
{
    if (status != ORR_OK)
        keep_failure(job);
    if (status != ORR_OK && job->lane)
        spoil(job);
    if (status == ORR_INDETERMINATE) {
        leave_unproven(job);
        return;
    }
    job->state = status == ORR_OK ? ORR_JOB_SUCCEEDED : ORR_JOB_FAILED;
    let_members_go(job);
    if (job->dropped)
        free_job(job);
    else if (status == ORR_OK)
        orr_bundle_outputs(job);
    else
        orr_bundle_inputs(job);
}

/* A fence succeeds even if a kernel did not compile, or was skipped (E5, E7). */
static orr_status check_written(const OrrJob *job)
{
    const OrrPlan *plan = job->plan;
    const OrrBlueprint *blueprint = &plan->blueprint;
    size_t count = 0;
    g_autofree orr_binding *ranges =
        g_new0(orr_binding, blueprint->output_count + blueprint->shared->len);
    for (size_t i = 0; i < blueprint->output_count; i++)
        ranges[count++].buffer = job->buffers[blueprint->outputs[i].resource->index].buffer;
    for (size_t i = 0; i < blueprint->shared->len; i++) {
        const OrrResource *resource = blueprint->shared->pdata[i];
        ranges[count++].buffer = plan->residents[resource->index].buffer;
    }
    ORR_TRY(orr_check(plan->engine->sim, ranges, count, false));
    if (job->doomed)
        return ORR_REFUSE(&plan->engine->problem, ORR_UNWRITTEN,
                          "the job was in flight with one that failed, and shares its state; "
                          "release its requests");
    return ORR_OK;
}

/* `status` is that of its fence. */
static void finish_running(OrrJob *job, orr_status status)
{
    leave(job, &job->lane->running);
    finish(job, status == ORR_OK ? check_written(job) : status);
}

bool orr_job_poll(OrrJob *job)
{
    orr_sim *sim = job->plan->engine->sim;
    orr_fence_state state;
    if (job->awaited || orr_fence_query(sim, job->fence, &state) != ORR_OK ||
        state == ORR_FENCE_PENDING || state == ORR_FENCE_INDETERMINATE)
        return false;
    finish_running(job,
                   state == ORR_FENCE_SUCCEEDED ? ORR_OK : orr_fence_error(sim, job->fence, 0));
    return true;
}

/* ---- Starting ---- */

/* What a worker does. A failure that is returned has left the job as it was. */
static orr_status start(OrrJob *job)
{
    orr_engine *engine = job->plan->engine;
    orr_status status = ORR_INDETERMINATE;
    if (!job->borrows && orr_switch_get(engine->sim, ORR_WORKER_CRASHES))
        orr_problem_set(&engine->problem, status, 0, 0,
                        "the worker of engine '%s' crashed: an injected fault",
                        job->plan->setup->name);
    else
        status = orr_job_lower(job);
    if (job->fence.id) {
        job->state = ORR_JOB_RUNNING;
        join(job, &job->lane->running);
        if (job->dropped)
            job->plan->poll_until = MAX(job->plan->poll_until, job->id);
    } else if (status == ORR_INDETERMINATE) {
        finish(job, status);
    } else {
        return status;
    }
    return ORR_OK;
}

static void start_queued(orr_engine *engine)
{
    while (engine->queued.head) {
        OrrJob *job = engine->queued.head->data;
        leave(job, &engine->queued);
        orr_status status = orr_job_check_members(job);
        if (status == ORR_OK)
            status = start(job);
        if (status != ORR_OK)
            finish(job, status);
    }
}

static bool worker_is_held(orr_engine *engine, orr_hold_action action)
{
    bool held = false;
    orr_hold(engine->sim, ORR_HOLD_WORKER, action, &held);
    return held;
}

static void poll_plan(OrrPlan *plan)
{
    for (OrrLane *lane = plan->lanes; lane < plan->lanes + plan->lane_count; lane++)
        while (lane->running.head && ((OrrJob *)lane->running.head->data)->id <= plan->poll_until &&
               orr_job_poll(lane->running.head->data))
            continue;
}

/* Holds a reference, since ending a released plan's last job frees the plan. */
static void for_each_plan(orr_engine *engine, void (*visit)(OrrPlan *plan))
{
    for (GList *link = engine->live_plans.head; link;) {
        OrrPlan *plan = g_rc_box_acquire(link->data);
        visit(plan);
        link = link->next;
        orr_plan_unref(plan);
    }
}

void orr_jobs_catch_up(orr_engine *engine)
{
    if (engine->queued.head && !worker_is_held(engine, ORR_HOLD_PEEK))
        start_queued(engine);
    for_each_plan(engine, poll_plan);
}

/* ---- Giving up ---- */

void orr_job_drop(void *job)
{
    OrrJob *dropped = job;
    OrrPlan *plan = dropped->plan;
    orr_handles_remove(&plan->engine->jobs, (OrrId)dropped->id);
    dropped->dropped = true;
    if (!dropped->link.data)
        free_job(dropped);
    else if (dropped->state == ORR_JOB_RUNNING)
        plan->poll_until = MAX(plan->poll_until, dropped->id);
}

/* Abandons a job. Freeing is safe: the simulator keeps memory that queued work uses. */
static void forget(OrrJob *job, GQueue *queue)
{
    leave(job, queue);
    let_members_go(job);
    orr_bundle_free(job, true);
    if (job->dropped)
        free_job(job);
}

orr_status orr_jobs_recover(orr_engine *engine)
{
    while (engine->unproven.head) {
        OrrJob *job = engine->unproven.head->data;
        if (job->lane)
            ORR_TRY(orr_lane_recover(job->plan, job->lane));
        forget(job, &engine->unproven);
    }
    return ORR_OK;
}

static void forget_running(OrrPlan *plan)
{
    for (OrrLane *lane = plan->lanes; lane < plan->lanes + plan->lane_count; lane++)
        while (lane->running.head)
            forget(lane->running.head->data, &lane->running);
}

void orr_jobs_abandon(orr_engine *engine)
{
    if (engine->queued.head)
        worker_is_held(engine, ORR_HOLD_RELEASE);
    start_queued(engine);
    for_each_plan(engine, forget_running);
    while (engine->unproven.head)
        forget(engine->unproven.head->data, &engine->unproven);
}

/* ---- Submitting and waiting ---- */

/* Lets others call the engine during a wait. Host threads may not: one could be blocked inside it
 * when the wait ends, and would never get its turn while this one waited for the lock. */
static bool lend_engine(orr_engine *engine)
{
    if (orr_counter_get(engine->sim, ORR_COUNT_HOST_THREADS) > 1)
        return false;
    orr_engine_unlock(engine);
    return true;
}

static void await(OrrJob *job)
{
    orr_engine *engine = job->plan->engine;
    job->awaited = true;
    if (job->state == ORR_JOB_QUEUED) {
        bool lent = lend_engine(engine);
        worker_is_held(engine, ORR_HOLD_PASS);
        if (lent)
            orr_engine_lock(engine);
        if (job->state == ORR_JOB_QUEUED)
            start_queued(engine);
    }
    if (job->state == ORR_JOB_RUNNING) {
        bool lent = lend_engine(engine);
        orr_status status = orr_wait(engine->sim, job->fence);
        if (lent)
            orr_engine_lock(engine);
        finish_running(job, status);
    }
    job->awaited = false;
}

static orr_status report_failure(const OrrJob *job)
{
    const orr_error *failure = &job->failure.error;
    return failure->kind == ORR_OK ? ORR_OK
                                   : orr_problem_copy(&job->plan->engine->problem, failure);
}

/* Hands a checked job to its worker. */
static orr_status spawn(OrrJob *job)
{
    orr_engine *engine = job->plan->engine;
    if (job->borrows)
        return start(job);
    if (orr_switch_get(engine->sim, ORR_SPAWN_FAILS))
        return ORR_REFUSE(&engine->problem, ORR_SPAWN,
                          "engine '%s' cannot start a worker: an injected fault",
                          job->plan->setup->name);
    if (!engine->queued.head && !worker_is_held(engine, ORR_HOLD_ENTER))
        return start(job);
    join(job, &engine->queued);
    return ORR_OK;
}

orr_status orr_job_add(OrrPlan *plan, const orr_step *step, orr_job *out_job)
{
    orr_engine *engine = plan->engine;
    ORR_TRY(orr_require(out_job, "`out_job`", &engine->problem));
    OrrJob *job = g_new(OrrJob, 1);
    *job = (OrrJob){.id = engine->jobs.count + 1,
                    .plan = g_rc_box_acquire(plan),
                    .copies = orr_copies_new(),
                    .bucket = -1};
    job->buffers =
        ORR_COPIES_NEW(job->copies, OrrStepBuffer, plan->blueprint.resources[ORR_HOME_STEP]->len);
    orr_status status = orr_job_read_step(job, step);
    if (status == ORR_OK)
        status = spawn(job);
    if (status != ORR_OK) {
        orr_bundle_free(job, false);
        free_job(job);
        return status;
    }

    orr_handles_add(&engine->jobs, ++engine->jobs.count, job);
    if (job->borrows) {
        await(job);
        status = report_failure(job);
    }
    if (status == ORR_OK)
        *out_job = (orr_job){job->id, engine->jobs.owner};
    else
        orr_job_drop(job);
    return status;
}

orr_status orr_job_collect(OrrJob *job)
{
    if (job->yielded || job->awaited)
        return ORR_REFUSE(&job->plan->engine->problem, ORR_CONTRACT,
                          "job %" G_GUINT64_FORMAT
                          " has been waited for; it yields only once, so use orr_job_describe()",
                          job->id);
    await(job);
    job->yielded = true;
    return report_failure(job);
}
