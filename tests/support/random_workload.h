/* Seeded, synthetic workload files for property tests. Every one runs to its end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero means none, unless it says otherwise. */
typedef struct {
    uint64_t seed;
    int actions; /* each is a line or a few; by default 100 */
    int streams; /* by default 1 */
    int steps;   /* scopes named "step" that share the actions */
    int buffers; /* used by kernels and transfers, and freed by the end; they may race */
    bool waits;  /* of the host for fences and streams, and of streams for fences */
    bool segments;
    bool faults; /* each injected, and then expected */
    /* Multiplies every kernel's time, and changes nothing else; by default 1. Kernels are named
     * "k0" to "k7" and take whole microseconds, so three decimals are exact. */
    double kernel_factor;
} RandomWorkload;

/* The file's text, which lives until the test ends. */
const char *test_random_workload(RandomWorkload options);
