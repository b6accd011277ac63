/* How fast each thread's host time passes under a what-if: a factor that changes at recorded
 * instants. It says both what a stretch of host time now costs, and where within the stretch a
 * scope now begins or ends. */
#pragma once

#include "model/base/base.h"

typedef struct OrrHostScale OrrHostScale;

/* A factor of 1 throughout. */
OrrHostScale *orr_host_scale_new(OrrId thread_count);
void orr_host_scale_free(OrrHostScale *host_scale);

/* Multiplies the factor within `spans`: OrrSpan in order, that do not overlap and will not change.
 * Threads that are scaled alike, one after another, share the work and the memory. */
void orr_host_scale_multiply(OrrHostScale *host_scale, OrrId thread, GArray *spans, double factor);

/* The mean factor over a span; over an empty one, the factor there. `pace` may be NULL. Quickest
 * when a thread's spans come in order. */
double orr_host_scale_over(OrrHostScale *host_scale, OrrId thread, OrrSpan span);
