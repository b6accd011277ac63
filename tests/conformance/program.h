/* Seeded, synthetic workload files that can be written as they are, or really changed in the way
 * that a what-if describes. The same seed gives the same program but for the changes. */
#pragma once

#include <stdint.h>

typedef enum {
    HALF_KERNELS = 1 << 0,  /* all but collectives */
    DOUBLE_K1 = 1 << 1,     /* the kernel "k1" */
    DOUBLE_COPIES = 1 << 2, /* and fills */
    HALF_COLLECTIVES = 1 << 3,
    DOUBLE_HOST = 1 << 4,
    HALF_PREPARE = 1 << 5, /* host time in the scopes "prepare" */
    DOUBLE_LAYER = 1 << 6, /* work launched in the scopes "layer" */
    GRAPH_BODY = 1 << 7,   /* the scopes "body" are replayed segments */
    NO_SYNC = 1 << 8,      /* no waits in the scopes "sync" */
    PINNED = 1 << 9,
    OTHER_TIMINGS = 1 << 10, /* each kernel takes another time */
    /* No change, but part of the program: */
    WITH_THREAD = 1 << 11,
} ProgramChange;

/* The file's text, which lives until the test ends. */
const char *test_changed_program(uint64_t seed, unsigned changes);
