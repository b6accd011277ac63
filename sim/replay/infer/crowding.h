/* Waits for room on a device. */
#pragma once

#include "sim/replay/infer/inference.h"

void orr_infer_crowding(OrrInference *inference);
