/* A survey: a replay taken apart into samples of work, so that it can be summed up in a profile and
 * put together again with other costs. */
#pragma once

#include "sim/analysis/compare/profile.h"

/* The cost in a DAG that a sample is of. */
typedef enum {
    ORR_COST_DURATION, /* of a command */
    ORR_COST_OWN,      /* of a call */
    ORR_COST_LEAD,     /* of a call: the sum of several samples */
    ORR_COST_LAG,      /* of an edge */
} OrrCostKind;

typedef struct {
    OrrTime cost_ns; /* as it was; once surveyed, its slot's typical one */
    OrrId owner;     /* the command, call or edge */
    OrrId slot;
    OrrId step;
    uint8_t kind; /* OrrCostKind */
    bool steady;
} OrrSample;

/* The same turn of the same work in every step, such as a kernel's third launch. */
typedef struct {
    OrrId work;
    OrrId next; /* turn */
} OrrSlot;

typedef struct {
    OrrWindow *window;
    OrrProfile *profile;
    GArray *samples; /* OrrSample */
    GArray *slots;   /* OrrSlot, from 1 */
    GArray *steps;   /* OrrId, by work: how many steady steps its rank has */
} OrrSurvey;

/* `replay` must outlive the survey. */
OrrSurvey *orr_survey_new(const OrrReplay *replay, GError **error);
void orr_survey_free(OrrSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrSurvey, orr_survey_free)

/* What to make of one work. */
typedef struct {
    double cost_ns; /* in place of its typical one */
    double factor;  /* for work that has none, as it lies outside the window */
    bool unbound;   /* it no longer waits for the device or for another stream */
} OrrRetiming;

/* Simulates the run with every sample at its slot's typical cost. `retimings` is by work, and may
 * be NULL. */
bool orr_survey_replay(const OrrSurvey *survey, const OrrRetiming *retimings,
                       OrrStepTimes *out_times, GError **error);

/* ---- The stages of orr_survey_new() ---- */

/* By contract. Whether any other call happens to block varies from run to run. */
static inline bool orr_call_blocks(OrrCallKind kind)
{
    return kind == ORR_CALL_EVENT_SYNC || kind == ORR_CALL_STREAM_SYNC ||
           kind == ORR_CALL_DEVICE_SYNC || kind == ORR_CALL_COPY;
}

void orr_survey_sample(OrrSurvey *survey);                /* sample.c */
void orr_survey_estimate(OrrSurvey *survey);              /* estimate.c */
bool orr_survey_count(OrrSurvey *survey, GError **error); /* structure.c */
