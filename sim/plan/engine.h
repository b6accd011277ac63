/* An engine: the lock that every call of this layer takes, and its plans, requests and jobs.
 *
 * There are no threads. A job's "worker" just lowers and submits its step: at once or, while
 * ORR_HOLD_WORKER holds it, in the first call after the release. */
#pragma once

#include "model/device/handles.h"
#include "sim/plan/setup.h"

struct orr_engine {
    orr_sim *sim;
    GRecMutex lock;
    bool in_call; /* so that a provider that calls back is refused */

    /* Of the call in progress. A failure that leaves it empty was raised by the simulator. */
    OrrProblem problem;

    OrrSetup *setup;
    OrrHandles plans, requests, jobs;
    GHashTable *buffers; /* the ids of those that its plans and jobs will free */
    GQueue live_plans;   /* released ones too, while requests or jobs keep them */
    GQueue queued;       /* jobs behind a held worker, oldest first */
    GQueue unproven;     /* jobs whose end nobody knows */
    uint64_t unfinished_jobs;
    bool sealed; /* the device has refused a capture */
};

/* A call that blocks gives up the lock meanwhile, so that other threads can use the engine. */
static inline void orr_engine_lock(orr_engine *engine)
{
    g_rec_mutex_lock(&engine->lock);
    engine->in_call = true;
}

static inline void orr_engine_unlock(orr_engine *engine)
{
    engine->in_call = false;
    g_rec_mutex_unlock(&engine->lock);
}
