/* The time that some scopes cover, and the calls made during it. Scopes select by interval,
 * because real ones do not always nest and because a thread may hand its work to another. Where
 * two overlap, the time that they share goes to the one that began later. */
#pragma once

#include "sim/replay/dag.h"

typedef enum {
    ORR_REACH_TEAM, /* its thread and those that it takes turns with, unless it is `of_process` */
    ORR_REACH_PROCESS, /* every thread of its process */
} OrrReach;

typedef struct {
    const OrrDag *dag;
    OrrReach reach;
    GArray *scopes;   /* OrrId: the chosen ones that lie inside no other, in order of start */
    GPtrArray *spans; /* by team or process: NULL, or a GArray of their OrrSpan */
    OrrId *owners;    /* by call: which of `scopes` covers it, counting from 1; 0 if none does */
} OrrRegions;

/* `chosen` is indexed by scope. */
OrrRegions *orr_regions_new(const OrrDag *dag, const bool *chosen, OrrReach reach);
void orr_regions_free(OrrRegions *regions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrRegions, orr_regions_free)

/* NULL if it does not reach the thread. */
GArray *orr_regions_spans(const OrrRegions *regions, OrrId thread);
