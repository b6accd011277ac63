/* Finds the kernels that end together. */
#pragma once

#include "sim/replay/infer/ranks/pool.h"

/* Makes the pool's parties. In none are neighbouring ends more than `most_gap_ns` apart. */
void orr_find_parties(OrrPool *pool, OrrTime most_gap_ns);

/* Takes out of their parties the kernels of each device that ends with others no more often than
 * chance would have it, or with different ones every time. */
void orr_doubt_parties(OrrPool *pool);
