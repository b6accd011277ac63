/* Where a run's time goes, by name: what is worth trying a change on. */
#pragma once

#include "sim/replay/replay.h"

typedef enum {
    ORR_SUSPECT_KERNEL,   /* weighed by device time */
    ORR_SUSPECT_OPERATOR, /* by the device time that it launches itself */
    ORR_SUSPECT_HOST,     /* a scope, by the host time inside it on the critical path */
    ORR_SUSPECT_EAGER,    /* the same, where that time goes with many eager launches */
    ORR_SUSPECT_SYNC,     /* an operator or call, by how long it waits for the device */
    ORR_SUSPECT_KINDS
} OrrSuspectKind;

typedef struct {
    /* Of each kind, heaviest first: stems of names, which are also globs that select them. */
    GPtrArray *globs[ORR_SUSPECT_KINDS];
    char *step_glob; /* NULL unless steps are marked and would suit a graph */
    bool has_copies;
    bool has_pageable_copies;
    bool has_collectives;
} OrrSuspects;

OrrSuspects orr_suspects_find(const OrrReplay *replay);
void orr_suspects_clear(OrrSuspects *suspects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrrSuspects, orr_suspects_clear)
