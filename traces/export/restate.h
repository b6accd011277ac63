/* Another runtime's calls, as CUDA would have them. */
#pragma once

#include "model/workload/workload.h"

/* Replaces the calls of a runtime that is not CUDA with those that CUDA would need: a launch for
 * each command or segment, and an event with a wait for each dependency on the device. Of the
 * references to calls, only those of commands and other calls stay true. */
void orr_restate_calls(OrrWorkload *workload);
