/* A host that spins on memory. */
#pragma once

#include "sim/replay/infer/inference.h"

void orr_infer_spins(OrrInference *inference);
