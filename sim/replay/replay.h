/* A replay: a workload simulated once, as it was or under a change. It is kept light, since advice
 * makes dozens; result.h works out the rest for one that is to be shown or stored. */
#pragma once

#include "sim/replay/steps.h"
#include "sim/replay/whatif/scenario.h"

typedef struct OrrReplay OrrReplay;
struct OrrReplay {
    const OrrWorkload *workload;
    const OrrReplay *baseline; /* the unchanged replay, which may be this one */
    OrrDag *dag;
    OrrTimeline *timeline;
    OrrSteps *steps;   /* the baseline's */
    OrrTime period_ns; /* the step time: see orr_steps_median(); ORR_NULL without device work */
};

/* Infers the workload's causes and simulates it unchanged. `workload` must outlive the replay. */
OrrReplay *orr_replay_new(const OrrWorkload *workload, const OrrStepOptions *steps, GError **error);

/* `baseline` must outlive the changed replay. */
OrrReplay *orr_replay_change(const OrrReplay *baseline, const OrrScenario *scenario,
                             GError **error);

/* The same for a copy of the baseline's DAG whose costs the caller has changed, and settled.
 * Takes ownership of `DAG`. */
OrrReplay *orr_replay_dag(const OrrReplay *baseline, OrrDag *dag, GError **error);

void orr_replay_free(OrrReplay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrReplay, orr_replay_free)
