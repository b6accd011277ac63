/* A number for each byte of a buffer, 0 by default, kept as runs: its size follows the number of
 * changes and not the number of bytes. */
#pragma once

#include "model/base/base.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t value;
} OrrRun;

/* Zeroed, every byte is 0. */
typedef struct {
    GSequence *runs; /* OrrRun: ascending, disjoint, and none of value 0 */
} OrrRanges;

void orr_ranges_clear(OrrRanges *ranges);

static inline bool orr_ranges_empty(const OrrRanges *ranges)
{
    return !ranges->runs;
}

void orr_ranges_set(OrrRanges *ranges, uint64_t start, uint64_t end, uint32_t value);

/* The longest run of one value, which may be 0, from `start` to at most `end`. */
OrrRun orr_ranges_run(const OrrRanges *ranges, uint64_t start, uint64_t end);

/* Visits the runs that tile a range. The body may change `ranges`. */
#define ORR_EACH_RUN(run, ranges, from, to)                                                        \
    for (OrrRun run = orr_ranges_run(ranges, from, to); run.start < (to);                          \
         run = orr_ranges_run(ranges, run.end, to))
