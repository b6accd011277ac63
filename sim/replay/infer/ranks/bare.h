/* Collectives that come with nothing but a kernel's name and its times. */
#pragma once

#include "sim/replay/infer/ranks/clocks.h"

/* Matches those of `commands` (OrrId) that it can. */
void orr_match_bare(OrrDag *dag, OrrClocks *clocks, const GArray *commands);
