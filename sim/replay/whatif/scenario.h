/* A scenario: a list of what-ifs, and the changed DAG that they give. */
#pragma once

#include "sim/replay/dag.h"

typedef enum {
    ORR_CHANGE_KERNEL, /* these are the selectors of --scale */
    ORR_CHANGE_COPY,
    ORR_CHANGE_COLLECTIVE,
    ORR_CHANGE_HOST,
    ORR_CHANGE_SCOPE,
    ORR_CHANGE_OP,
    ORR_CHANGE_GRAPH,
    ORR_CHANGE_DROP_SYNC,
    ORR_CHANGE_PINNED,
} OrrChangeKind;

typedef struct {
    OrrChangeKind kind;
    char *glob;   /* NULL is everything */
    int32_t rank; /* ORR_NULL32 is every rank */
    double factor;
} OrrChange;

typedef struct {
    GArray *changes;       /* OrrChange */
    const OrrDag *timings; /* borrowed; durations come from it wherever work matches */
} OrrScenario;

OrrScenario *orr_scenario_new(void);
void orr_scenario_free(OrrScenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrScenario, orr_scenario_free)

/* For every rank. `glob` is copied. */
void orr_scenario_add(OrrScenario *scenario, OrrChangeKind kind, const char *glob, double factor);

/* Adds the argument of --scale: WHAT[:GLOB][@RANK]=FACTOR. */
bool orr_scenario_add_scale(OrrScenario *scenario, const char *selector, GError **error);

/* The flags of its changes, as a shell would take them. The caller frees each. */
char *orr_change_flags(const OrrChange *change);
char *orr_scenario_flags(const OrrScenario *scenario);

/* `argument` as it is, or quoted if a shell would not leave it alone. The caller frees it. */
char *orr_shell_word(const char *argument);

/* The order of changes does not matter. Refuses one that selects nothing. */
OrrDag *orr_scenario_apply(const OrrScenario *scenario, const OrrDag *dag, GError **error);
