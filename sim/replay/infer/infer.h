/* Inference: turns a recording, which says when things happened, into a network, which says why. */
#pragma once

#include "sim/replay/timeline.h"

/* The network, with its unchanged run in `out_timeline`. It never has a cycle. */
OrrNetwork *orr_infer(const OrrWorkload *workload, OrrTimeline **out_timeline);
