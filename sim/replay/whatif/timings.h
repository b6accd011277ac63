/* --timings: durations taken from another run. */
#pragma once

#include "sim/replay/dag.h"

/* Gives commands the durations of their counterparts in `source`, and says in a diagnostic
 * "timings" what share of the work matched. */
void orr_timings_apply(OrrDag *dag, const OrrDag *source);
