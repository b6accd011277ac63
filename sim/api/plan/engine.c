/* Engines (K1, K2), and what every call of this layer does first and last. */
#include "sim/api/plan/job.h"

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

orr_status orr_engine_enter(orr_engine *engine)
{
    if (!engine)
        return ORR_INVALID;
    /* This fails in a kernel's callback, which must not wait for a thread that waits for it. */
    bool held;
    ORR_TRY(orr_hold(engine->sim, ORR_HOLD_WORKER, ORR_HOLD_PEEK, &held));
    g_rec_mutex_lock(&engine->lock);
    if (engine->in_call) {
        g_rec_mutex_unlock(&engine->lock);
        return orr_raise(engine->sim,
                         &(orr_error){.kind = ORR_CONTRACT,
                                      .message = "a provider called its own engine; do that "
                                                 "before or after the step"});
    }
    engine->in_call = true;
    orr_jobs_catch_up(engine);
    return ORR_OK;
}

orr_status orr_engine_leave(orr_engine *engine, orr_status status)
{
    raise_problem(engine->sim, &engine->problem, status);
    orr_engine_unlock(engine);
    return status;
}

/* ---- Handles ---- */

static OrrRegistry registry_of(const char *noun)
{
    return (OrrRegistry){.noun = noun, .things = g_hash_table_new(g_int64_hash, g_int64_equal)};
}

void orr_registry_add(OrrRegistry *registry, uint64_t *id, void *thing)
{
    *id = ++registry->last_id;
    g_hash_table_insert(registry->things, id, thing);
}

void orr_registry_remove(OrrRegistry *registry, uint64_t id)
{
    g_hash_table_remove(registry->things, &id);
}

uint64_t orr_engine_owner(const orr_engine *engine)
{
    return (uintptr_t)engine;
}

void *orr_engine_find(orr_engine *engine, const OrrRegistry *registry, uint64_t id, uint64_t owner)
{
    if (owner && owner != orr_engine_owner(engine)) {
        orr_problem_set(&engine->problem, ORR_FOREIGN, 0, 0,
                        "that %s belongs to another engine; use it there", registry->noun);
        return NULL;
    }
    void *thing = g_hash_table_lookup(registry->things, &id);
    if (!thing)
        orr_problem_set(&engine->problem, ORR_FREED, 0, 0,
                        "%s %" G_GUINT64_FORMAT " was released, or never existed", registry->noun,
                        id);
    return thing;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The caller frees the list. Each id lasts only as long as its thing. */
static GList *ids_in_order(const OrrRegistry *registry)
{
    return g_list_sort(g_hash_table_get_keys(registry->things), compare_ids);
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
    *engine = (orr_engine){.sim = sim,
                           .setup = setup,
                           .plans = registry_of("plan"),
                           .requests = registry_of("request"),
                           .jobs = registry_of("job")};
    g_rec_mutex_init(&engine->lock);
    return ORR_OK;
}

orr_status orr_engine_replace(orr_engine *engine, const orr_engine_options *options)
{
    ORR_TRY(orr_engine_enter(engine));
    OrrSetup *old = engine->setup;
    orr_status status =
        orr_setup_new(engine->sim, options, old->epoch + 1, &engine->setup, &engine->problem);
    if (status == ORR_OK) {
        orr_setup_unref(old);
        engine->sealed = false;
    }
    return orr_engine_leave(engine, status);
}

orr_status orr_engine_describe(orr_engine *engine, orr_engine_info *out_info)
{
    ORR_TRY(orr_engine_enter(engine));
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
    return orr_engine_leave(engine,
                            orr_give_report(out_info, &info, sizeof info, &engine->problem));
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
    ORR_TRY(orr_engine_enter(engine));
    return orr_engine_leave(engine, control(engine, action));
}

static void release_all(OrrRegistry *registry, void (*release)(void *thing))
{
    GList *ids = ids_in_order(registry);
    for (GList *id = ids; id; id = id->next)
        release(g_hash_table_lookup(registry->things, id->data));
    g_list_free(ids);
    g_hash_table_unref(registry->things);
}

void orr_engine_destroy(orr_engine *engine)
{
    if (orr_engine_enter(engine) != ORR_OK)
        return;
    orr_jobs_abandon(engine);
    release_all(&engine->jobs, orr_job_drop);
    release_all(&engine->requests, orr_request_drop);
    release_all(&engine->plans, orr_plan_drop);
    orr_setup_unref(engine->setup);
    orr_engine_leave(engine, ORR_OK);
    g_rec_mutex_clear(&engine->lock);
    g_free(engine);
}
