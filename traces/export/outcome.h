/* A run's outcome as a workload: what would have been recorded, had it really run that way. */
#pragma once

#include "traces/store/store.h"

/* Its recorded fields hold what was simulated, and its stated dependencies are those obeyed. A call
 * that a what-if removed has ORR_NO_SPAN, and the scopes that --step chose are declared steps. */
OrrWorkload *orr_outcome_load(sqlite3 *database, const char *path, GError **error);

/* By process: from the start of the first row of `step` to the end of its last, on the host. The
 * caller frees the array. */
OrrSpan *orr_outcome_step_windows(sqlite3 *database, const OrrWorkload *workload);
