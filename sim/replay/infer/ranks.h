/* Collectives across ranks. */
#pragma once

#include "sim/replay/infer/inference.h"

/* Before the layout, since it also offsets clocks. */
void orr_infer_match_collectives(OrrInference *inference);

/* After it: the edges of each match. */
void orr_infer_meetings(OrrInference *inference);
