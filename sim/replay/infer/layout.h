/* One clock, and the order of each thread and stream. */
#pragma once

#include "sim/replay/infer/inference.h"

void orr_infer_lay_out(OrrInference *inference);
