/* Hand-offs between host threads. */
#pragma once

#include "sim/replay/infer/inference.h"

void orr_infer_handoffs(OrrInference *inference);
