/* Transfers that take turns on a copy engine. */
#pragma once

#include "sim/replay/infer/inference.h"

/* Gives each device an engine for each direction, unless its transfers are seen to overlap; and an
 * edge to each transfer that started as the one before it on its engine ended. */
void orr_infer_engines(OrrInference *inference);

/* After the fit: drops those edges wherever the core, serving transfers as they become ready, would
 * give the recorded order by itself. A change can then reorder them. */
void orr_infer_free_engines(OrrInference *inference);
