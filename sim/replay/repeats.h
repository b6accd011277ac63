/* Steps that nothing marks: the period with which a process's work repeats. */
#pragma once

#include "sim/replay/dag.h"

typedef struct {
    OrrSpan span; /* on the DAG's recorded clock; each ends where the next starts */
    OrrId thread; /* that begins it; 0 if launches were not recorded, and `span` is the device's */
    OrrId process;
} OrrRepeat;

/* OrrRepeat, by process and then by start. Empty unless the work of every process repeats, and
 * about as often. */
GArray *orr_find_repeats(const OrrDag *dag);
