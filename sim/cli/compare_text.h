/* A comparison for people, on a terminal or in Markdown. */
#pragma once

#include "sim/analysis/compare/format.h"

OrrComparisonWriter orr_comparison_write_text, orr_comparison_write_markdown;
