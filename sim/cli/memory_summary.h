/* The part of a replay's summary that is about memory. Each prints nothing if nothing was
 * measured. */
#pragma once

#include "sim/replay/memory.h"

#include <stdio.h>

struct OrrJsonWriter;

/* Begins with a blank line. */
void orr_memory_summary_print(const OrrMemoryReplay *replay, FILE *out);

/* Adds the member "memory" to the object that is open. */
void orr_memory_summary_write(const OrrMemoryReplay *replay, struct OrrJsonWriter *json);
