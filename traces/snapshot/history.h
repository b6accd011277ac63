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
    GArray *entries; /* OrrHistoryEntry, each of the three */
    GArray *slabs;
    GArray *blocks;
} OrrHistory;

/* Undoes the history. Returns the slabs at its start (OrrPoolSlab) in order of address, and
 * tells each entry the graph pool that its address then lay in. */
GArray *orr_history_undo(OrrHistory *history);

/* Two steps of that. The first marks the entries that map or unmap small pages. The second adds to
 * `held` an empty range where each expandable slab begins. */
void orr_history_classify_pages(OrrHistory *history);
void orr_history_add_origins(const OrrHistory *history, GArray *held);

/* Adds the allocations and the memory events. */
void orr_history_translate(OrrHistory *history, const OrrCachingSettings *settings,
                           OrrWorkload *workload);
