/* Workload files: JSON Lines, one library call a line (doc/workloads.md). */
#pragma once

#include "model/workload/workload.h"
#include "traces/input/input.h"

/* Executes the file on a simulator that records into `workload`, which must be empty. A malformed
 * line is ORR_ERROR_INPUT. An outcome other than a line expects is ORR_ERROR_CHECK, and so with
 * `strict` is a hazard. */
bool orr_script_run(OrrInput *input, bool strict, OrrWorkload *workload, GError **error);
