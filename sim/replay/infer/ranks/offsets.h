/* How clocks differ, from the times of collectives alone. */
#pragma once

#include "sim/replay/infer/ranks/pool.h"

/* Puts in step the processes whose kernels often end together in a pool with the recorded times.
 * `partners` holds the pool's OrrPartners. */
void orr_confirm_clocks(OrrClocks *clocks, const OrrPool *pool, const GArray *partners);

/* Puts in step those whose ends keep a steady distance that nothing else explains. */
void orr_find_offsets(const OrrDag *dag, OrrClocks *clocks, const OrrPool *pool);
