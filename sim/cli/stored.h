/* Another run, as its owner last saw it. Loading a run database gives back its unchanged workload;
 * this also makes its what-ifs again. */
#pragma once

#include "sim/cli/source.h"

/* `path` is any one input. Of `flags`, only those that are no what-ifs count. The source has a
 * `run`, and a `database` if `path` is one. */
OrrCliSource *orr_cli_source_as_stored(const char *path, const OrrCliFlags *flags, GError **error);
