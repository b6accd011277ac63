/* Which processes' clocks have been compared, and how they differ. */
#pragma once

#include "sim/replay/dag.h"

/* No clock is moved by less. Ranks leave a collective at slightly different times, up to 7 us apart
 * in dlrm_8_ranks, and over a network that difference can be steady. */
#define ORR_LEAST_OFFSET_NS 100000

/* Processes whose clocks have been compared, directly or through others, are in step. */
typedef struct OrrClocks OrrClocks;

OrrClocks *orr_clocks_new(OrrDag *dag);
void orr_clocks_free(OrrClocks *clocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrClocks, orr_clocks_free)

/* A command's times, comparable with those of the processes that its own is in step with. */
OrrSpan orr_clocks_span(const OrrClocks *clocks, OrrId command);

bool orr_clocks_in_step(const OrrClocks *clocks, OrrId one, OrrId other);

/* Puts two processes in step, unless they are: adding `offset_ns` to the spans of `other` brings
 * them into line with those of `one`. Unless the offset is a clock's `error`, it serves only to
 * match collectives. */
void orr_clocks_join(OrrClocks *clocks, OrrId one, OrrId other, OrrTime offset_ns, bool error);

/* The same for two whose clocks agree as they were recorded. */
void orr_clocks_share(OrrClocks *clocks, OrrId one, OrrId other);

/* Once, at the end: moves the DAG's clocks that are wrong, each with a diagnostic. Of those in
 * step, the clock that most processes share is taken to be right. */
void orr_clocks_correct(const OrrClocks *clocks);
