/* What a run that a simulator made says about itself. */
#pragma once

#include "sim/replay/infer/inference.h"

/* Takes the cost models that were described. A run of format version 1 has none. */
void orr_infer_stated_costs(OrrInference *inference);

/* Says which commands meet, as orr_infer_match_collectives() does for a recording. */
void orr_infer_stated_meetings(OrrInference *inference);

void orr_infer_stated_dependencies(OrrInference *inference);

/* After the fit: drops the waits for a copy engine. Who gets one is decided anew in each run. */
void orr_infer_drop_stated_turns(OrrDag *dag);
