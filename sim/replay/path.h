/* The critical path: the chain of causes that decided when the last command ended. */
#pragma once

#include "sim/replay/steps.h"

/* OrrLink, in order of time. They tile the device span. Without `steps` and `time_map`, which is
 * quicker, host time is not divided among scopes. */
GArray *orr_critical_path(const OrrDag *dag, const OrrTimeline *timeline, const OrrSteps *steps,
                          OrrTimeMap *time_map);
