/* A blueprint on a device: its buffers, its lanes and the programs captured on them. */
#pragma once

#include "sim/plan/engine.h"
#include "sim/plan/ledger.h"

typedef struct {
    orr_buffer buffer; /* none until it is first needed */
    uint64_t bytes;
} OrrSlot;

typedef struct {
    orr_stream stream;
    /* For steps outside any bucket, then for each bucket: NULL, or a slot for each resource. */
    OrrSlot **slots;
    GQueue running; /* jobs, oldest first */
    bool doubtful;  /* one of its jobs is unproven */
} OrrLane;

/* A GRcBox, kept alive by its handle, its requests and its jobs. */
typedef struct {
    uint64_t id;
    orr_engine *engine;
    GList link; /* among the live plans */
    OrrSetup *setup;
    OrrCopies *copies;
    OrrPolicy policy;
    OrrBlueprint blueprint;
    OrrLedger ledger;
    OrrSlot *residents; /* for each resource whose home is the plan */
    OrrLane *lanes;
    uint32_t lane_count;
    GHashTable *programs; /* the keys that have been captured */
    GQueue cancelling;    /* requests that wait for the next check */
    uint64_t steps;       /* submitted so far */
    uint64_t poll_until;  /* jobs up to this id are polled, as nobody may wait for them */
    bool spoiled;         /* a failure has left the shared resources tainted */
} OrrPlan;

/* Makes a plan, with its buffers and lanes, and gives it a handle. */
orr_status orr_plan_add(orr_engine *engine, const orr_model *model, const orr_policy *policy,
                        orr_plan *out_plan);
void orr_plan_unref(OrrPlan *plan);

/* Gives up its handle. */
void orr_plan_drop(void *plan);

/* STALE if the engine has been replaced since the plan was made (K2). */
orr_status orr_plan_require_current(const OrrPlan *plan);

orr_status orr_plan_allocate(const OrrPlan *plan, const OrrResource *resource, uint64_t bytes,
                             const orr_storage_class *storage, orr_buffer *out_buffer);

/* Makes a buffer the engine's to free. False if it is so already. */
bool orr_plan_adopt(const OrrPlan *plan, orr_buffer buffer);

/* Returns *buffer, which is no longer the engine's, and makes it none. */
orr_buffer orr_plan_disown(const OrrPlan *plan, orr_buffer *buffer);

/* Frees *buffer, if it is one, and makes it none. */
void orr_plan_free(const OrrPlan *plan, orr_buffer *buffer);

/* A lane's buffer for a resource, of at least `bytes`. A bucket's keeps its address for good. */
orr_status orr_lane_slot(const OrrPlan *plan, OrrLane *lane, int32_t bucket,
                         const OrrResource *resource, uint64_t bytes, orr_buffer *out_buffer);

/* Proves that a doubtful lane is idle, and gives it a new stream. */
orr_status orr_lane_recover(OrrPlan *plan, OrrLane *lane);
