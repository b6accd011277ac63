/* The state in which a snapshot's history starts. */
#pragma once

#include "traces/snapshot/history.h"

/* Returns the slabs (OrrPoolSlab) by address, and sets each entry's graph pool. */
GArray *orr_history_undo(OrrHistory *history, const OrrCachingSettings *settings);
