/* A run's steps: which they are, which work is whose, and how long they take in a timeline. */
#pragma once

#include "sim/replay/time_map.h"

typedef struct {
    const char *glob; /* the scopes that are steps; NULL looks for the usual markers */
    int64_t first;    /* of each process's steps; a negative position counts from the end */
    int64_t end;      /* 0, as well as any position past the last, is the end */
} OrrStepOptions;

typedef struct {
    OrrId scope; /* 0 where a process's whole run stands in for a step */
    OrrId process;
    int32_t position;
    OrrId row; /* its id among the steps that are in range; 0 if it is not */
} OrrStepMark;

/* Work belongs to the step in which it was launched in the recording, so a what-if moves none. */
typedef struct {
    GArray *marks;     /* OrrStepMark, from 1, in order of start */
    OrrId *of_call;    /* by call of the unchanged dag: an index into `marks`, or 0 */
    OrrId *of_command; /* the same by command */
    OrrId in_range;    /* how many */
    OrrName glob;      /* that chose them, if one did */
    bool marked;       /* by scopes */
} OrrSteps;

/* Parses the argument of --steps: "2:5", "2:", ":-1" or "3". */
bool orr_step_options_parse_range(OrrStepOptions *options, const char *text, GError **error);

OrrSteps *orr_steps_find(const OrrDag *dag, const OrrStepOptions *options, GError **error);
void orr_steps_free(OrrSteps *steps);

static inline const OrrStepMark *orr_steps_mark(const OrrSteps *steps, OrrId index)
{
    return &g_array_index(steps->marks, OrrStepMark, index);
}

/* Whether work of the step with this index, which may be 0, counts towards a run's figures. */
static inline bool orr_steps_count(const OrrSteps *steps, OrrId index)
{
    return steps->in_range == steps->marks->len - 1 || orr_steps_mark(steps, index)->row;
}

/* By scope: whether it is a step, which old traces call an operator. The caller frees the array. */
bool *orr_steps_scopes(const OrrSteps *steps, const OrrWorkload *workload);

/* By index: from the first start to the last end of a step's work; ends at ORR_NULL if it has none.
 * The caller frees the array. */
OrrSpan *orr_steps_device_spans(const OrrSteps *steps, const OrrDag *dag,
                                const OrrTimeline *timeline);

/* Each step's period, by index; ORR_NULL where it launched nothing. The caller frees the array. */
OrrTime *orr_steps_periods_ns(const OrrSteps *steps, const OrrDag *dag,
                              const OrrTimeline *timeline);

/* Their median over the steps in range; ORR_NULL if there is none. */
OrrTime orr_steps_median_ns(const OrrSteps *steps, const OrrTime *periods_ns);

/* An OrrStep for each step in range, with no recorded period. `path` is the critical one. */
GArray *orr_steps_measure(const OrrSteps *steps, const OrrDag *dag, const OrrTimeline *timeline,
                          OrrTimeMap *time_map, const GArray *path);

/* By group: how long at least one of its commands was running. `group_of` is indexed by command,
 * and `groups` is one past the highest. The caller frees the array. */
OrrTime *orr_busy_ns(const OrrDag *dag, const OrrTimeline *timeline, const OrrId *group_of,
                     OrrId groups);
