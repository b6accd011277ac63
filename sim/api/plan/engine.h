/* The engine: the lock that every call of this layer takes, and the things that it has handles for.
 *
 * There are no threads. A job's "worker" is the moment at which its step is lowered and submitted:
 * at once, or, if it is held, in the first call after its release. */
#pragma once

#include "sim/api/plan/setup.h"

/* One kind of handle. */
typedef struct {
    const char *noun;
    GHashTable *things; /* by id */
    uint64_t last_id;
} OrrRegistry;

struct orr_engine {
    orr_sim *sim;
    GRecMutex lock;
    bool in_call; /* so that a provider that calls back is refused */

    /* Of the call in progress. A failure that leaves it empty is the simulator's, already raised.
     */
    OrrProblem problem;

    OrrSetup *setup;
    OrrRegistry plans, requests, jobs;
    GQueue live_plans; /* released ones too, while requests or jobs keep them */
    GQueue queued;     /* jobs behind a held worker, oldest first */
    GQueue unproven;   /* jobs whose end nobody knows */
    uint64_t unfinished_jobs;
    bool sealed; /* the device has refused a capture */
};

/* A public call is `ORR_TRY(orr_engine_enter(engine)); return orr_engine_leave(engine, work());`.
 * Entering also catches up with held and abandoned jobs. Leaving raises the problem. */
orr_status orr_engine_enter(orr_engine *engine);
orr_status orr_engine_leave(orr_engine *engine, orr_status status);

/* Around a call that blocks, so that other threads can use the engine meanwhile. */
void orr_engine_unlock(orr_engine *engine);
void orr_engine_lock(orr_engine *engine);

/* Gives `thing` the next id, which it must keep at *id for as long as it is registered. */
void orr_registry_add(OrrRegistry *registry, uint64_t *id, void *thing);
void orr_registry_remove(OrrRegistry *registry, uint64_t id);

/* What goes into a handle's `owner`. */
uint64_t orr_engine_owner(const orr_engine *engine);

/* NULL if the handle is no good; the engine's problem then says why. */
void *orr_engine_find(orr_engine *engine, const OrrRegistry *registry, uint64_t id, uint64_t owner);
