/* The memory of one device: pools that cut slices from pages (B4, B7-B9).
 *
 * The device is full when the bytes asked for no longer fit, whatever the pages waste, so that a
 * test can predict it. The caching allocator also runs out through fragmentation, as it does on a
 * real device. */
#pragma once

#include "model/allocator/caching.h"
#include "model/device/description.h"

typedef struct OrrSlice OrrSlice;

typedef struct {
    const OrrDescription *description;
    orr_pool_info totals[ORR_POOL_ALL + 1];
    GTree *free_slices[ORR_POOL_DEDICATED]; /* by size, then address */
    GArray *windows;                        /* orr_pool, innermost last */
    OrrCaching *caching;
    uint64_t next_address;
} OrrPools;

/* Every slice must have been given back before orr_pools_clear(). */
void orr_pools_init(OrrPools *pools, const OrrDescription *description);
void orr_pools_clear(OrrPools *pools);

/* From the pool of the innermost window. `alignment` is a power of two below 2^32. */
orr_status orr_pools_take(OrrPools *pools, uint64_t bytes, uint64_t alignment, OrrSlice **out_slice,
                          OrrProblem *problem);
void orr_pools_give_back(OrrPools *pools, OrrSlice *slice);

/* Releases every empty page. */
void orr_pools_clean(OrrPools *pools);

/* ORR_NULL for a slice of no bytes. */
int64_t orr_slice_address(const OrrSlice *slice);
