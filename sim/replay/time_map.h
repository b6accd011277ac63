/* Where a thread's recorded instants fall in a simulated run. Only calls are simulated; scopes,
 * memory events and passive calls keep their place between them. */
#pragma once

#include "sim/replay/timeline.h"

typedef struct OrrTimeMap OrrTimeMap;

OrrTimeMap *orr_time_map_new(const OrrDag *dag, const OrrTimeline *timeline);
void orr_time_map_free(OrrTimeMap *time_map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrTimeMap, orr_time_map_free)

/* `recorded_ns` is on the run's clock. Never decreases as that grows, and is quickest when a
 * thread's instants come roughly in order. */
OrrTime orr_time_map_at(OrrTimeMap *time_map, OrrId thread, OrrTime recorded_ns);

OrrSpan orr_time_map_scope(OrrTimeMap *time_map, OrrId scope);

/* Of any call, passive or not; ORR_NO_SPAN if it was removed. */
OrrSpan orr_time_map_call(OrrTimeMap *time_map, OrrId call);
