/* The what-ifs that change a DAG's structure. */
#pragma once

#include "sim/replay/regions.h"

/* capture.c: replays the work launched under each of the cover's scopes as a segment. */
void orr_capture_scopes(OrrDag *dag, const OrrRegions *regions);

/* pinned.c */
void orr_pin_copies(OrrDag *dag);

/* Drops a call's edges of one cause. */
void orr_drop_edges(OrrDag *dag, OrrId call, OrrCause cause);
