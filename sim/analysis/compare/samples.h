/* A replay taken apart into samples: one for each command, call, stretch of host time and lag. */
#pragma once

#include "sim/analysis/compare/stats.h"

/* The cost in a DAG that a sample is of. */
typedef enum {
    ORR_COST_DURATION, /* of a command */
    ORR_COST_OWN,      /* of a call */
    ORR_COST_LEAD,     /* of a call: the sum of several samples */
    ORR_COST_LAG,      /* of an edge */
} OrrCostKind;

typedef struct {
    OrrTime cost_ns; /* as replayed, until orr_medians_compute() makes it its slot's median */
    OrrId owner;     /* the command, call or edge */
    OrrId slot;
    OrrId step;
    uint8_t kind; /* OrrCostKind */
    bool steady;
} OrrSample;

/* The nth occurrence of a work within a step, such as a kernel's third launch, over all steps. */
typedef struct {
    OrrId work;
    OrrId next; /* occurrence */
} OrrSampleSlot;

typedef struct {
    OrrSteadySteps *steady;
    OrrRunStats *stats;
    GArray *samples; /* OrrSample */
    GArray *slots;   /* OrrSampleSlot, from 1 */
    GArray *steps;   /* OrrId, by work: how many steady steps its rank has */
} OrrSampledRun;

/* Calls that always wait for the device. Whether any other blocks varies from run to run. */
static inline bool orr_call_blocks(OrrCallKind kind)
{
    return kind == ORR_CALL_EVENT_SYNC || kind == ORR_CALL_STREAM_SYNC ||
           kind == ORR_CALL_DEVICE_SYNC || kind == ORR_CALL_COPY;
}

/* Fills `samples` and `slots`, and lists the subjects and works in the stats. */
void orr_samples_collect(OrrSampledRun *sampled);
