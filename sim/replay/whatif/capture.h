/* --graph. */
#pragma once

#include "sim/replay/regions.h"

/* Replays the work launched in each region as a segment. */
void orr_capture_scopes(OrrDag *dag, const OrrRegions *regions);
