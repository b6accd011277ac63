/* Waits for room in a launch queue. */
#pragma once

#include "sim/replay/infer/inference.h"

void orr_infer_launch_queue(OrrInference *inference);
