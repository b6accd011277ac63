/* Engines (K1, K2), and what every call of this layer does first and last. */
#include "sim/plan/job.h"

/* ---- Calls ---- */

void orr_engine_lock(orr_engine *engine)
{
    g_rec_mutex_lock(&engine->lock);
    engine->in_call = true;
}

void orr_engine_unlock(orr_engine *engine)
{
    engine->in_call = false;
    g_rec_mutex_unlock(&engine->lock);
}

static orr_status raise_problem(orr_sim *sim, OrrProblem *problem, orr_status status)
{
    if (status != ORR_OK && problem->error.kind != ORR_OK)
        orr_raise(sim, &problem->error);
    orr_problem_clear(problem);
    return status;
}

bool orr_engine_enter(orr_engine *engine)
{
    /* This fails in a kernel's callback, which must not wait for a thread that waits for it. */
    if (orr_hold(engine->sim, ORR_HOLD_WORKER, ORR_HOLD_PEEK, NULL) != ORR_OK)
        return false;
    g_rec_mutex_lock(&engine->lock);
    if (engine->in_call) {
        g_rec_mutex_unlock(&engine->lock);
        orr_raise(
            engine->sim,
            &(orr_error){.kind = ORR_CONTRACT,
                         .message =
                             "a provider called its own engine; do that before or after the step"});
        return false;
    }
    engine->in_call = true;
    orr_jobs_catch_up(engine);
    return true;
}

orr_status orr_engine_leave(orr_engine *engine, orr_status status)
{
    raise_problem(engine->sim, &engine->problem, status);
    orr_engine_unlock(engine);
    return status;
}

/* ---- Engines ---- */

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
    return ORR_ENGINE_CALL(engine, replace(engine, options));
}

static orr_status describe(orr_engine *engine, orr_engine_info *out_info)
{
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
    return orr_give_report(out_info, &info, sizeof info, &engine->problem);
}

orr_status orr_engine_describe(orr_engine *engine, orr_engine_info *out_info)
{
    return ORR_ENGINE_CALL(engine, describe(engine, out_info));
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
    return ORR_ENGINE_CALL(engine, control(engine, action));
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
    if (!engine || !orr_engine_enter(engine))
        return;
    orr_jobs_abandon(engine);
    release_all(&engine->jobs, orr_job_drop);
    release_all(&engine->requests, orr_request_drop);
    release_all(&engine->plans, orr_plan_drop);
    g_hash_table_unref(engine->buffers);
    orr_setup_unref(engine->setup);
    orr_engine_leave(engine, ORR_OK);
    g_rec_mutex_clear(&engine->lock);
    g_free(engine);
}
