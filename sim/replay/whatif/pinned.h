/* --pinned. */
#pragma once

#include "sim/replay/dag.h"

void orr_pin_copies(OrrDag *dag);
