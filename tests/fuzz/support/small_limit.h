/* Included first when workload files' code is built for fuzzing: a few lines can ask for minutes of
 * honest work, which would pass for a hang. */
#pragma once

#include "model/base/base.h"

#undef ORR_MAX_COMMANDS
#define ORR_MAX_COMMANDS 2000
