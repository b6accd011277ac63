/* Where a thread's recorded instants fall in a simulated run. Only calls are simulated; scopes,
 * memory events and passive calls keep their place between them. */
#pragma once

#include "sim/replay/timeline.h"

typedef struct OrrClock OrrClock;

OrrClock *orr_clock_new(const OrrNetwork *network, const OrrTimeline *timeline);
void orr_clock_free(OrrClock *clock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrClock, orr_clock_free)

/* `recorded_ns` is on the run's clock. Never decreases as that grows, and is quickest when a
 * thread's instants come roughly in order. */
OrrTime orr_clock_time(OrrClock *clock, OrrId thread, OrrTime recorded_ns);

OrrSpan orr_clock_scope(OrrClock *clock, OrrId scope);

/* Of any call, passive or not; ORR_NO_SPAN if it was removed. */
OrrSpan orr_clock_call(OrrClock *clock, OrrId call);
