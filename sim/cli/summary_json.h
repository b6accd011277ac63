/* What `orrery replay --json` prints. */
#pragma once

#include "sim/replay/result.h"

#include <stdio.h>

void orr_summary_write_json(const OrrResult *result, const char *digest, FILE *out);
