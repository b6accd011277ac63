/* The last stage: lags, costs and the cost model. */
#pragma once

#include "sim/replay/infer/inference.h"

void orr_infer_fit(OrrInference *inference);
