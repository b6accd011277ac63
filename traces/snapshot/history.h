/* One device's part of a snapshot, out of its pickle: a history, and the state at its end. */
#pragma once

#include "model/allocator/settings.h"
#include "model/workload/workload.h"
#include "traces/snapshot/stacks.h"

/* An entry of the history, a slab, or a block that is in use. */
typedef struct {
    OrrPoolSlab place; /* for a request, `bytes` is what was asked for */
    OrrTime time_ns;
    int64_t other_bytes; /* a block: what was asked for; a refusal: what the device had free */
    OrrStack stack;
    uint8_t action; /* OrrMemoryAction */
} OrrHistoryEntry;

typedef struct {
    OrrId device;
    GArray *entries; /* of OrrHistoryEntry, as are the next two */
    GArray *slabs;
    GArray *blocks;
} OrrHistory;

/* Adds the allocations and the memory events. */
void orr_history_translate(OrrHistory *history, const OrrCachingSettings *settings,
                           OrrWorkload *workload);
