/* A pool: the collectives of one name that only their times can match. Those of them that are taken
 * for one collective form a party. */
#pragma once

#include "model/base/sort.h"
#include "sim/replay/infer/ranks/clocks.h"

typedef struct {
    OrrSpan span; /* by the clocks that the pool was made with */
    OrrId command;
    uint32_t member;
    uint32_t nth;   /* of its member's */
    uint32_t party; /* the index of the first of those that it ends with; its own if none */
    uint32_t size;  /* of that party */
    bool paired;    /* it has a partner outside its party */
} OrrPoolKernel;

/* A device. */
typedef struct {
    OrrSpan window; /* from its first kernel's start to its last one's end */
    OrrId process;
    uint32_t *kernels; /* by end */
    uint32_t count;
} OrrPoolMember;

typedef struct {
    OrrPoolKernel *kernels; /* by end */
    OrrPoolMember *members; /* by rank, then by device */
    uint32_t count;
    uint32_t member_count;
    bool sends; /* they are sends and receives, or all-to-alls made of those */

    /* Private. */
    uint32_t *by_member;
    OrrSortKey *window_starts;
    OrrSortKey *window_ends;
} OrrPool;

/* Each key's `id` is a command, and its `minor` orders the devices; they are sorted by that. Every
 * kernel starts in a party of its own. */
OrrPool *orr_pool_new(const OrrDag *dag, const OrrClocks *clocks, const OrrSortKey *keys,
                      uint32_t count, bool sends);
void orr_pool_free(OrrPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrPool, orr_pool_free)

/* How many members were being recorded at a time. */
uint32_t orr_pool_recording(const OrrPool *pool, OrrTime at_ns);

/* Takes out of its party each kernel for which `leaves` is set. */
void orr_pool_eject(OrrPool *pool, const bool *leaves);

static inline OrrPoolKernel *orr_pool_nth(const OrrPool *pool, uint32_t member, uint32_t nth)
{
    return &pool->kernels[pool->members[member].kernels[nth]];
}

static inline bool orr_pool_is_alone(const OrrPoolKernel *kernel)
{
    return kernel->size == 1 && !kernel->paired;
}
