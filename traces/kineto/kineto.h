/* The reader of the PyTorch profiler's (Kineto's) Chrome traces: CUDA and ROCm, since 2021. */
#pragma once

#include "model/workload/recording.h"
#include "traces/input/input.h"

/* Adds the trace as one process. What it mends or skips is counted in diagnostics. */
bool orr_kineto_read(OrrInput *input, OrrRecording *recording, GError **error);
