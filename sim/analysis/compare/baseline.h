/* A baseline file: a run's stats as lines of text, small enough to commit. It grows with the number
 * of distinct things that a step does, and not with the length of the run. */
#pragma once

#include "sim/analysis/compare/stats.h"

/* What every such file begins with. */
#define ORR_BASELINE_MARK "orrery baseline"

void orr_baseline_write(const OrrRunStats *stats, GString *out);

/* `path` is for messages. */
OrrRunStats *orr_baseline_parse(const char *text, size_t length, const char *path, GError **error);
