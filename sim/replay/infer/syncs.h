/* Calls that wait for streams. */
#pragma once

#include "sim/replay/infer/inference.h"

/* In the sweep, each for its kind of call. */
void orr_infer_stream_sync(OrrInference *inference, OrrId call);
void orr_infer_device_sync(OrrInference *inference, OrrId call);
void orr_infer_blocking_copy(OrrInference *inference, OrrId call);
void orr_infer_unannounced_sync(OrrInference *inference, OrrId call);

/* After the sweep. */
void orr_infer_blocking_launches(OrrInference *inference);
