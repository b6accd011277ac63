/* A comparison for programs. */
#pragma once

#include "sim/analysis/compare/format.h"

OrrComparisonWriter orr_comparison_write_json, orr_comparison_write_junit;
