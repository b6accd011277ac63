/* Another run, as its owner last saw it. Loading a run database gives back its unchanged workload;
 * this also makes its what-ifs again. */
#pragma once

#include "sim/cli/whatif.h"

/* `path` is any one input. Of `flags`, only those that are no what-ifs count. */
OrrCliRun *orr_cli_run_as_stored(const char *path, const OrrCliFlags *flags, GError **error);
