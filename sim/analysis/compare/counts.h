/* What a run does in a step: dispatches, transfers, allocations and so on. */
#pragma once

#include "sim/analysis/compare/samples.h"

bool orr_counts_measure(OrrSampledRun *sampled, GError **error);
