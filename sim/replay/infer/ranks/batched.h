/* A kernel that batches sends and receives has several partners, and ends only with the last of
 * them to arrive. This finds the others. */
#pragma once

#include "sim/replay/infer/ranks/pool.h"

/* Two partners that are not in one party, as indexes in the pool. */
typedef struct {
    uint32_t one;
    uint32_t other;
} OrrPartners;

/* After the pool's parties are made. Marks each as `paired`, and returns the OrrPartners. */
GArray *orr_find_batched(OrrPool *pool);
