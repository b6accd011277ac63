/* Why a batch cannot be queued. */
#pragma once

#include "sim/machine/machine.h"

/* Says what a mark that is not queued waits for, and reports that as a deadlock the first time. The
 * caller frees the text. */
char *orr_deadlock_explain(OrrMachine *machine, const OrrMark *mark);
