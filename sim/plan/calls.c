/* The calls of orrery-plan.h. Each takes the engine's lock in enter(), and returns by leave(). */
#include "sim/plan/bundle.h"

static orr_status raise_problem(orr_sim *sim, OrrProblem *problem, orr_status status)
{
    if (status != ORR_OK && problem->error.kind != ORR_OK)
        orr_raise(sim, &problem->error);
    orr_problem_clear(problem);
    return status;
}

/* Also starts and ends the jobs that are due. Refuses a call from inside a callback. */
static orr_status enter(orr_engine *engine)
{
    if (!engine)
        return ORR_INVALID;
    /* This fails inside a kernel's callback, where taking the lock could deadlock. */
    if (orr_hold(engine->sim, ORR_HOLD_WORKER, ORR_HOLD_PEEK, NULL) != ORR_OK)
        return ORR_CONTRACT;
    /* A host thread that blocked on the lock would keep time from moving for the one that has it.
     */
    if (orr_counter_get(engine->sim, ORR_COUNT_HOST_THREADS) == 1) {
        g_rec_mutex_lock(&engine->lock);
    } else if (!g_rec_mutex_trylock(&engine->lock)) {
        const char *message = "another host thread is in a call on this engine; give each its own";
        orr_raise(engine->sim, &(orr_error){.kind = ORR_BUSY, .message = message});
        return ORR_BUSY;
    }
    if (engine->in_call) {
        g_rec_mutex_unlock(&engine->lock);
        const char *message = "a provider called its own engine; do that before or after the step";
        orr_raise(engine->sim, &(orr_error){.kind = ORR_CONTRACT, .message = message});
        return ORR_CONTRACT;
    }
    engine->in_call = true;
    orr_jobs_catch_up(engine);
    return ORR_OK;
}

static orr_status leave(orr_engine *engine, orr_status status)
{
    raise_problem(engine->sim, &engine->problem, status);
    orr_engine_unlock(engine);
    return status;
}

static orr_status enter_with(orr_engine *engine, const OrrHandles *handles, uint64_t id,
                             uint64_t owner, void *out_object)
{
    ORR_TRY(enter(engine));
    orr_status status =
        orr_handles_find(handles, id, owner, ORR_FREED, out_object, &engine->problem);
    return status == ORR_OK ? ORR_OK : leave(engine, status);
}

/* Enters, and finds a handle among the engine's `plans`, `requests` or `jobs`; or leaves again. */
#define ENTER_WITH(engine, kind, handle, out)                                                      \
    ((engine) ? enter_with(engine, &(engine)->kind, (handle).id, (handle).owner, out) : ORR_INVALID)

/* ---- Engines (K1, K2) ---- */

orr_status orr_engine_create(orr_sim *sim, const orr_engine_options *options,
                             orr_engine **out_engine)
{
    OrrProblem problem = {0};
    ORR_TRY(raise_problem(sim, &problem, orr_require(out_engine, "`out_engine`", &problem)));
    *out_engine = NULL;
    OrrSetup *setup = NULL;
    ORR_TRY(raise_problem(sim, &problem, orr_setup_new(sim, options, 1, &setup, &problem)));

    orr_engine *engine = *out_engine = g_new(orr_engine, 1);
    *engine = (orr_engine){.sim = sim, .setup = setup, .buffers = g_hash_table_new(NULL, NULL)};
    uint64_t owner = orr_owner_new(engine);
    orr_handles_init(&engine->plans, "plan", "released", owner);
    orr_handles_init(&engine->requests, "request", "released", owner);
    orr_handles_init(&engine->jobs, "job", "released", owner);
    engine->plans.keeper = engine->requests.keeper = engine->jobs.keeper = "engine";
    g_rec_mutex_init(&engine->lock);
    return ORR_OK;
}

static orr_status replace(orr_engine *engine, const orr_engine_options *options)
{
    OrrSetup *old = engine->setup;
    ORR_TRY(orr_setup_new(engine->sim, options, old->epoch + 1, &engine->setup, &engine->problem));
    orr_setup_unref(old);
    engine->sealed = false;
    return ORR_OK;
}

orr_status orr_engine_replace(orr_engine *engine, const orr_engine_options *options)
{
    ORR_TRY(enter(engine));
    return leave(engine, replace(engine, options));
}

orr_status orr_engine_describe(orr_engine *engine, orr_engine_info *out_info)
{
    ORR_TRY(enter(engine));
    const OrrSetup *setup = engine->setup;
    orr_engine_info info = {.name = setup->name,
                            .hardware = setup->hardware,
                            .device = setup->device.ordinal,
                            .storage = setup->storage,
                            .storage_count = setup->storage_count,
                            .default_storage = setup->default_storage->name,
                            .epoch = setup->epoch,
                            .unfinished_jobs = engine->unfinished_jobs};
    for (GList *link = engine->live_plans.head; link; link = link->next)
        info.cached_programs += g_hash_table_size(((OrrPlan *)link->data)->programs);
    return leave(engine, orr_give_report(out_info, &info, sizeof info, &engine->problem));
}

static orr_status control(orr_engine *engine, orr_engine_action action)
{
    ORR_TRY(orr_require_enum(action, ORR_ENGINE_RECOVER, "`action`", &engine->problem));
    if (action == ORR_ENGINE_RECOVER)
        return orr_jobs_recover(engine);
    for (GList *link = engine->live_plans.head; link; link = link->next)
        g_hash_table_remove_all(((OrrPlan *)link->data)->programs);
    engine->sealed = false;
    return ORR_OK;
}

orr_status orr_engine_control(orr_engine *engine, orr_engine_action action)
{
    ORR_TRY(enter(engine));
    return leave(engine, control(engine, action));
}

static void release_all(OrrHandles *handles, void (*release)(void *object))
{
    g_autoptr(GPtrArray) objects = orr_handles_list(handles);
    for (guint i = 0; i < objects->len; i++)
        release(objects->pdata[i]);
    orr_handles_clear(handles);
}

void orr_engine_destroy(orr_engine *engine)
{
    if (enter(engine) != ORR_OK)
        return;
    orr_jobs_abandon(engine);
    release_all(&engine->jobs, orr_job_drop);
    release_all(&engine->requests, orr_request_drop);
    release_all(&engine->plans, orr_plan_drop);
    g_hash_table_unref(engine->buffers);
    orr_setup_unref(engine->setup);
    leave(engine, ORR_OK);
    g_rec_mutex_clear(&engine->lock);
    g_free(engine);
}

/* ---- Plans ---- */

orr_status orr_plan_create(orr_engine *engine, const orr_model *model, const orr_policy *policy,
                           orr_plan *out_plan)
{
    ORR_TRY(enter(engine));
    return leave(engine, orr_plan_add(engine, model, policy, out_plan));
}

orr_status orr_plan_describe(orr_engine *engine, orr_plan plan, orr_plan_info *out_info)
{
    OrrPlan *found;
    ORR_TRY(ENTER_WITH(engine, plans, plan, &found));
    const OrrLedger *ledger = &found->ledger;
    orr_plan_info info = {.hash = found->blueprint.hash,
                          .metadata = found->blueprint.metadata,
                          .nodes = found->blueprint.reports,
                          .node_count = found->blueprint.node_count,
                          .epoch = found->setup->epoch,
                          .page_tokens = ledger->state.page_tokens,
                          .page_bytes = ledger->state.page_bytes,
                          .usable_bytes = ledger->usable_bytes,
                          .used_bytes = ledger->used_bytes,
                          .active = ledger->active,
                          .deferred = ledger->queue.length};
    return leave(engine, orr_give_report(out_info, &info, sizeof info, &engine->problem));
}

orr_status orr_plan_release(orr_engine *engine, orr_plan plan)
{
    OrrPlan *found;
    ORR_TRY(ENTER_WITH(engine, plans, plan, &found));
    orr_plan_drop(found);
    return leave(engine, ORR_OK);
}

/* ---- Requests ---- */

orr_status orr_request_admit(orr_engine *engine, orr_plan plan, const orr_request_options *options,
                             orr_request *out_request)
{
    if (out_request)
        *out_request = (orr_request){0};
    OrrPlan *found;
    ORR_TRY(ENTER_WITH(engine, plans, plan, &found));
    return leave(engine, orr_request_add(found, options, out_request));
}

orr_status orr_request_describe(orr_engine *engine, orr_request request, orr_request_info *out_info)
{
    OrrRequest *found;
    ORR_TRY(ENTER_WITH(engine, requests, request, &found));
    const OrrClaim *claim = &found->claim;
    orr_request_info info = {.state = claim->state,
                             .position = found->position,
                             .pages = claim->holds ? claim->pages->len : 0,
                             .held_bytes = orr_ledger_held_bytes(&found->plan->ledger, claim)};
    return leave(engine, orr_give_report(out_info, &info, sizeof info, &engine->problem));
}

orr_status orr_request_cancel(orr_engine *engine, orr_request request)
{
    OrrRequest *found;
    ORR_TRY(ENTER_WITH(engine, requests, request, &found));
    orr_request_ask_to_cancel(found);
    return leave(engine, ORR_OK);
}

orr_status orr_request_release(orr_engine *engine, orr_request request)
{
    OrrRequest *found;
    ORR_TRY(ENTER_WITH(engine, requests, request, &found));
    orr_request_drop(found);
    return leave(engine, ORR_OK);
}

/* ---- Jobs ---- */

orr_status orr_job_submit(orr_engine *engine, orr_plan plan, const orr_step *step, orr_job *out_job)
{
    if (out_job)
        *out_job = (orr_job){0};
    OrrPlan *found;
    ORR_TRY(ENTER_WITH(engine, plans, plan, &found));
    return leave(engine, orr_job_add(found, step, out_job));
}

orr_status orr_job_wait(orr_engine *engine, orr_job job)
{
    OrrJob *found;
    ORR_TRY(ENTER_WITH(engine, jobs, job, &found));
    return leave(engine, orr_job_collect(found));
}

orr_status orr_job_describe(orr_engine *engine, orr_job job, orr_job_info *out_info)
{
    OrrJob *found;
    ORR_TRY(ENTER_WITH(engine, jobs, job, &found));
    if (found->state == ORR_JOB_RUNNING)
        orr_job_poll(found);
    orr_job_info info = {.state = found->state,
                         .captured = found->captured,
                         .replayed = found->replayed,
                         .lane = found->lane ? (uint32_t)(found->lane - found->plan->lanes) : 0,
                         .bucket = found->bucket,
                         .program = found->program,
                         .fence = found->fence,
                         .bundle = found->tensors,
                         .bundle_count = found->bundle_count};
    return leave(engine, orr_give_report(out_info, &info, sizeof info, &engine->problem));
}

orr_status orr_job_release(orr_engine *engine, orr_job job)
{
    OrrJob *found;
    ORR_TRY(ENTER_WITH(engine, jobs, job, &found));
    if (found->awaited)
        return leave(engine, ORR_REFUSE(&engine->problem, ORR_BUSY,
                                        "another thread is waiting for job %" G_GUINT64_FORMAT
                                        "; release it afterwards",
                                        found->id));
    orr_job_drop(found);
    return leave(engine, ORR_OK);
}

/* ---- Bundles ---- */

static orr_status find_item(orr_engine *engine, orr_job handle, size_t index, OrrJob **out_job)
{
    OrrProblem *problem = &engine->problem;
    ORR_TRY(orr_handles_find(&engine->jobs, handle.id, handle.owner, ORR_FREED, out_job, problem));
    const OrrJob *job = *out_job;
    if (job->state == ORR_JOB_QUEUED || job->state == ORR_JOB_RUNNING)
        return ORR_REFUSE(problem, ORR_CONTRACT,
                          "job %" G_GUINT64_FORMAT " has no bundle yet; wait for it", job->id);
    if (index >= job->bundle_count)
        return ORR_REFUSE(problem, ORR_RANGE,
                          "there is no tensor %zu in a bundle of %zu; count from 0", index,
                          job->bundle_count);
    if (job->bundle[index].taken)
        return ORR_REFUSE(problem, ORR_FREED, "tensor %zu has been taken; use its buffer", index);
    return ORR_OK;
}

static orr_status read_item(orr_engine *engine, orr_job handle, size_t index, void *to,
                            uint64_t bytes)
{
    OrrJob *job;
    ORR_TRY(orr_require(to, "`to`", &engine->problem));
    ORR_TRY(find_item(engine, handle, index, &job));
    OrrBundled *item = &job->bundle[index];
    if (bytes != item->tensor.bytes)
        return ORR_REFUSE_SIZES(&engine->problem, ORR_LENGTH, item->tensor.bytes, bytes,
                                "'%.200s' has %" G_GUINT64_FORMAT " bytes; read exactly those",
                                item->terminal->name, item->tensor.bytes);
    if (item->tensor.lazy)
        ORR_TRY(orr_bundle_materialize(job, item));
    return orr_bundle_copy_out(job, &item->tensor, to, bytes);
}

orr_status orr_job_read(orr_engine *engine, orr_job job, size_t index, void *to, uint64_t bytes)
{
    ORR_TRY(enter(engine));
    return leave(engine, read_item(engine, job, index, to, bytes));
}

static orr_status take_item(orr_engine *engine, orr_job handle, size_t index,
                            orr_buffer *out_buffer)
{
    OrrJob *job;
    ORR_TRY(orr_require(out_buffer, "`out_buffer`", &engine->problem));
    ORR_TRY(find_item(engine, handle, index, &job));
    OrrBundled *item = &job->bundle[index];
    if (item->tensor.lazy)
        ORR_TRY(orr_bundle_materialize(job, item));
    if (!item->tensor.buffer.id)
        return ORR_REFUSE(&engine->problem, ORR_BORROWED,
                          "'%.200s' is the host data that you gave; read it instead",
                          item->terminal->name);
    *out_buffer = orr_plan_disown(job->plan, &item->tensor.buffer);
    item->taken = true;
    return ORR_OK;
}

orr_status orr_job_take(orr_engine *engine, orr_job job, size_t index, orr_buffer *out_buffer)
{
    ORR_TRY(enter(engine));
    return leave(engine, take_item(engine, job, index, out_buffer));
}
