/* Makes a sampled run of a replay, and simulates it again with other costs. */
#pragma once

#include "sim/analysis/compare/samples.h"

/* `replay` must outlive the result. */
OrrSampledRun *orr_sampled_run_new(const OrrReplay *replay, GError **error);
void orr_sampled_run_free(OrrSampledRun *sampled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrSampledRun, orr_sampled_run_free)

/* How to change one work's cost in a simulation. */
typedef struct {
    double cost_ns; /* in place of its typical one */
    double factor;  /* used instead for work that occurs in no steady step */
    bool unbound;   /* it no longer waits for the device or for another stream */
} OrrRetiming;

/* Simulates the run with every sample at its slot's typical cost. `retimings` is by work, and may
 * be NULL. */
bool orr_sampled_run_replay(const OrrSampledRun *sampled, const OrrRetiming *retimings,
                            OrrStepTimes *out_times, GError **error);

/* Simulates the run at its typical costs and keeps the times in its stats, as BASE needs. */
bool orr_sampled_run_make_base(OrrSampledRun *sampled, GError **error);
