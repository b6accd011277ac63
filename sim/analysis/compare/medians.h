/* Replaces each sample by its slot's median, and gives each work a cost and a standard error. */
#pragma once

#include "sim/analysis/compare/samples.h"

void orr_medians_compute(OrrSampledRun *sampled);
