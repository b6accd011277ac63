/* The reader of the ferrum inference engine's scheduler trace. */
#pragma once

#include "model/workload/recording.h"
#include "traces/input/input.h"

/* Adds the trace as one process. What it mends or skips is counted in diagnostics. */
bool orr_ferrum_read(OrrInput *input, OrrRecording *recording, GError **error);
