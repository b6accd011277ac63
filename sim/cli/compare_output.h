/* A comparison in each of its formats. */
#pragma once

#include "sim/analysis/compare/format.h"

#include <stdio.h>

typedef void OrrComparisonWriter(const OrrComparison *comparison, const char *const paths[ORR_RUNS],
                                 FILE *out);

/* compare_text.c, for people */
OrrComparisonWriter orr_comparison_write_text, orr_comparison_write_markdown;

/* compare_data.c, for programs */
OrrComparisonWriter orr_comparison_write_json, orr_comparison_write_junit;
