/* The link between host and device, as a recording shows it. */
#pragma once

#include "model/workload/workload.h"

/* Sets `transfer_ns` and the rates of uploads and downloads, pinned and pageable. */
void orr_cost_fit_link(const OrrWorkload *workload, OrrCostModel *costs);

/* Whether the pinned rates that this gives come from the recording, and are not assumed. */
bool orr_cost_link_is_measured(const OrrWorkload *workload);
