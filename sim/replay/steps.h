/* A run's steps: which they are, which work is whose, and how long they take in a timeline. */
#pragma once

#include "sim/replay/time_map.h"

typedef struct {
    const char *glob; /* the scopes that are steps; NULL looks for the usual markers */
    int64_t first;    /* of each process's steps; a negative position counts from the end */
    int64_t end;      /* 0, as well as any position past the last, is the end */
    /* To be compared with a run that was measured so: */
    bool undivided; /* without markers, the whole run is one step even if its work repeats */
    bool pooled;    /* a median is over the steps of all ranks, as in a version 1 baseline */
} OrrStepOptions;

typedef struct {
    OrrSpan span; /* on the DAG's recorded clock */
    OrrId scope;  /* 0 if it was found, or is a process's whole run */
    OrrId thread; /* that marks or begins it; or 0 */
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
    bool found;        /* from the period with which the work repeats */
    bool pooled;
} OrrSteps;

/* Parses the argument of --steps: "2:5", "2:", ":-1" or "3". */
bool orr_step_options_parse_range(OrrStepOptions *options, const char *text, GError **error);

/* Notes it in the DAG's diagnostics if the steps were found. */
OrrSteps *orr_steps_find(OrrDag *dag, const OrrStepOptions *options, GError **error);
void orr_steps_free(OrrSteps *steps);

static inline const OrrStepMark *orr_steps_mark(const OrrSteps *steps, OrrId index)
{
    return &g_array_index(steps->marks, OrrStepMark, index);
}

/* Otherwise the whole run stands in for a step. */
static inline bool orr_steps_divide(const OrrSteps *steps)
{
    return steps->marked || steps->found;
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

/* The same from the result of orr_steps_device_spans(). */
OrrTime *orr_steps_periods_between(const OrrSteps *steps, const OrrDag *dag, const OrrSpan *spans);

/* Ranks advance together, so a step takes as long as it does on its slowest rank. For each position
 * in order, this gives the index (OrrId) of the step with the greatest of `values`, among those
 * that are `chosen`, or with NULL those in range. Both arrays are by index. */
GArray *orr_steps_slowest(const OrrSteps *steps, const int64_t *values, const bool *chosen);

/* The median of those steps' values; of periods, it is the step time that every command shows.
 * ORR_NULL if there is none. */
int64_t orr_steps_median(const OrrSteps *steps, const int64_t *values, const bool *chosen);

/* Where a step lies on the host in a simulated run. Without a thread, its `device_span` stands in.
 */
OrrSpan orr_steps_host_span(const OrrStepMark *mark, OrrTimeMap *time_map, OrrSpan device_span);

/* By group: how long at least one of its commands was running. `group_of` is indexed by command,
 * and `groups` is one past the highest. The caller frees the array. */
OrrTime *orr_busy_ns(const OrrDag *dag, const OrrTimeline *timeline, const OrrId *group_of,
                     OrrId groups);
