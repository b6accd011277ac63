/* Waits for room on a device, and for its copy engines. */
#pragma once

#include "sim/replay/infer/inference.h"

void orr_infer_crowding(OrrInference *inference);
void orr_infer_engines(OrrInference *inference);
