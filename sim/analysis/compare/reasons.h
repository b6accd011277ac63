/* Why the period changed. */
#pragma once

#include "sim/analysis/compare/compare.h"

/* `retimed` is of NEW under the diff's retimings. */
bool orr_comparison_find_reasons(OrrComparison *comparison, const OrrSampledRun *new,
                                 OrrStepTimes retimed, GError **error);
