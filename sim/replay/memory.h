/* Replays a workload's memory events, device by device.
 *
 * Where the recording shows the caching allocator's state, the model in model/allocator/ chooses
 * every block and segment anew. Other figures are kept as recorded, and held against the
 * capacity. */
#pragma once

#include "model/workload/workload.h"

/* 0 is as recorded. */
typedef struct {
    int64_t capacity_bytes;  /* --memory */
    int64_t max_split_bytes; /* --max-split-size */
} OrrMemoryOptions;

/* What the replay found on one device. Sizes that were not measured are ORR_NULL. */
typedef struct {
    OrrId device;
    bool modelled; /* by the caching allocator, rather than kept as recorded */
    int64_t peak_allocated_bytes;
    int64_t peak_reserved_bytes;
    int64_t recorded_peak_reserved_bytes;
} OrrMemoryFigures;

typedef struct {
    const char *kind;
    int64_t count;
    const char *message;
} OrrMemoryDiagnostic;

typedef struct OrrMemoryReplay OrrMemoryReplay;

/* Refuses any option on a workload with no memory events. `workload` must outlive the result. */
OrrMemoryReplay *orr_memory_replay(const OrrWorkload *workload, const OrrMemoryOptions *options,
                                   GError **error);
void orr_memory_replay_free(OrrMemoryReplay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrMemoryReplay, orr_memory_replay_free)

/* The highest on any one device; ORR_NULL if not measured. */
int64_t orr_memory_peak_allocated_bytes(const OrrMemoryReplay *replay);
int64_t orr_memory_peak_reserved_bytes(const OrrMemoryReplay *replay);

/* Each array lives as long as the replay. There are figures for each device with memory events,
 * and one diagnostic for each kind. */
const OrrMemoryFigures *orr_memory_figures(const OrrMemoryReplay *replay, size_t *out_count);
const OrrMemoryDiagnostic *orr_memory_diagnostics(const OrrMemoryReplay *replay, size_t *out_count);

/* Maps a recorded instant, which may be ORR_NULL, to simulated time. `thread` may be 0. */
typedef OrrTime (*OrrMemoryClock)(void *data, OrrId thread, OrrId device, OrrTime recorded_ns);

/* Puts every allocation row and memory row. */
void orr_memory_publish(const OrrMemoryReplay *replay, OrrMemoryClock clock, void *data,
                        OrrSink *sink);
