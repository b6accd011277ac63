/* How fast each thread's host time passes under a what-if: a factor that changes at recorded
 * instants. It says both what a stretch of host time now costs, and where within the stretch a
 * scope now begins or ends. */
#pragma once

#include "model/base/base.h"

typedef struct OrrPace OrrPace;

/* A factor of 1 throughout. */
OrrPace *orr_pace_new(OrrId thread_count);
void orr_pace_free(OrrPace *pace);

/* Multiplies the factor within `spans`: OrrSpan in order, that do not overlap and will not change.
 * Threads that are scaled alike, one after another, share the work and the memory. */
void orr_pace_scale(OrrPace *pace, OrrId thread, GArray *spans, double factor);

/* The mean factor over a span; over an empty one, the factor there. `pace` may be NULL. Quickest
 * when a thread's spans come in order. */
double orr_pace_over(OrrPace *pace, OrrId thread, OrrSpan span);
