/* Which scope lies inside which, and which one a call was made in. */
#pragma once

#include "model/workload/workload.h"

/* Whether `inner`, which starts no earlier, lies inside `outer` as far as a profiler can tell. */
bool orr_span_contains(OrrSpan outer, OrrSpan inner);

/* Gives each scope its parent and each call its scope. Both must be in order of start, on the
 * clock that `bases_ns` gives. A parent is always the scope before on its thread, or one of that
 * scope's ancestors, so a sweep in order of id needs only a stack. */
void orr_workload_nest(OrrWorkload *workload, const OrrTime *bases_ns);
