/* Lines up two ranks' lists of the same collectives, which may begin at different ones. */
#pragma once

#include "model/base/sort.h"
#include "sim/replay/infer/ranks/clocks.h"

/* One device's part in a series: collectives that the recording says belong together. */
typedef struct {
    const OrrSortKey *keys; /* `id` is a command; in order of launch */
    int64_t count;
} OrrPart;

/* What an operation says about when its ranks end. */
typedef enum {
    ORR_ENDING_TOGETHER, /* each needs every other's data */
    ORR_ENDING_SENT,     /* the first part sends, and may be done before the second receives */
    ORR_ENDING_APART,    /* it has a root, and some may be done before others come */
} OrrEnding;

typedef struct {
    OrrDag *dag;
    OrrClocks *clocks;
    OrrPart first;
    OrrPart second;
    OrrEnding ending;
    bool numbered; /* both have sequence numbers, which agree */
    bool sized;    /* counterparts have the same number of elements */
} OrrAlignTask;

/* The second's nth goes with the first's nth + skipped, unless they are numbered. Puts the two
 * clocks in step if the pairs show how they differ. Returns false if the order is in doubt. */
bool orr_align(const OrrAlignTask *task, int64_t *out_skipped);

/* Whether nothing but their times could tell two commands from being counterparts. */
bool orr_align_allows(const OrrAlignTask *task, OrrId one, OrrId other);

/* Walks numbered parts: moves both indexes on, if need be, to the next pair of one number. Returns
 * false when there is none. */
bool orr_align_next_number(const OrrAlignTask *task, int64_t *first, int64_t *second);
