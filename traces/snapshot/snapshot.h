/* Reads a PyTorch memory snapshot, the pickle that torch.cuda.memory._dump_snapshot() writes. */
#pragma once

#include "model/workload/recording.h"
#include "traces/input/input.h"

/* Adds one process, with its devices, allocations and memory events. It has no commands. */
bool orr_snapshot_read(OrrInput *input, OrrRecording *recording, GError **error);
