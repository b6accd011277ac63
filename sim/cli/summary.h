/* What `orrery replay` prints for people. */
#pragma once

#include "sim/replay/result.h"

#include <stdio.h>

/* `database` is where the run was stored, or NULL. */
void orr_summary_print(const OrrResult *result, const char *database, FILE *out);
