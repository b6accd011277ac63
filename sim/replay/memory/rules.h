/* Tells from a history the rules of its allocator that no recording states: how a tie between free
 * blocks is broken, how old the slabs at its start are, and the size of a large slab. */
#pragma once

#include "sim/replay/memory/pass.h"

/* `miss_count` is that of a pass under the history's rules. Changes them, and returns true, if
 * others miss less. The caller frees `history->ages`. */
bool orr_memory_find_rules(OrrMemoryHistory *history, int64_t miss_count);
