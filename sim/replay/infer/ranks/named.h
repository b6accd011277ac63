/* Collectives that name their group, their sequence number or their peer. */
#pragma once

#include "sim/replay/infer/ranks/clocks.h"

/* Matches those of `commands` (OrrId) that it can, and leaves in that array the ones about which
 * the recording says too little. */
void orr_match_named(OrrDag *dag, OrrClocks *clocks, GArray *commands);
