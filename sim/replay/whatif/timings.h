/* --timings: durations taken from another run. */
#pragma once

#include "sim/replay/network.h"

/* Gives commands the durations of their counterparts in `source`, and says in a diagnostic
 * "timings" what share of the work matched. */
void orr_timings_apply(OrrNetwork *network, const OrrNetwork *source);
