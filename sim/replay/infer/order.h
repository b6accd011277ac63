/* What a command waits for on the device. */
#pragma once

#include "sim/replay/infer/inference.h"

void orr_infer_launches(OrrInference *inference);

/* The sweep over calls has come to the one that queues this command. */
void orr_infer_enqueue(OrrInference *inference, OrrId id);

/* After the sweep. */
void orr_infer_late_starts(OrrInference *inference);
