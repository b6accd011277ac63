/* Inference: turns a recording, which says when things happened, into a DAG, which says why. */
#pragma once

#include "sim/replay/timeline.h"

/* The DAG, with its unchanged run in `out_timeline`. It never has a cycle. */
OrrDag *orr_infer(const OrrWorkload *workload, OrrTimeline **out_timeline);
