/* The difference between two runs' stats: which work matches, how much slower the host was, and
 * what changed by more than noise. */
#pragma once

#include "sim/analysis/compare/sampled_run.h"

/* Indexes of the two runs. */
enum {
    ORR_BASE,
    ORR_NEW,
    ORR_RUNS
};

/* One subject in both runs. Figures are per step. */
typedef struct {
    const OrrRunStats *stats; /* of a run that has the subject: it holds the names */
    OrrSubject subject;
    double count[ORR_RUNS];
    double own_ns[ORR_RUNS]; /* free of noise */
    double unmatched_ns;     /* the part of NEW's that BASE has no match for */
    /* Of the work that moved, as recorded and as often as NEW does it; 0 if none did. */
    double moved_ns[ORR_RUNS];
} OrrDelta;

typedef struct {
    GArray *deltas;         /* OrrDelta, from 1 */
    OrrId *delta_of;        /* by NEW's work */
    bool *matched;          /* by NEW's work */
    OrrRetiming *retimings; /* by NEW's work: BASE's cost, unless the work is new or moved */
    double host_factor;     /* NEW's host time over BASE's for most work; NAN if none matches */
    double matched_share;   /* of the device time of one run or the other, whichever is more */
} OrrDiff;

/* `base` and `new` must outlive the diff. */
OrrDiff *orr_diff_new(const OrrRunStats *base, const OrrRunStats *new);
void orr_diff_free(OrrDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrDiff, orr_diff_free)

static inline OrrDelta *orr_diff_delta(const OrrDiff *diff, OrrId id)
{
    return &g_array_index(diff->deltas, OrrDelta, id);
}

/* Equal for the same subject in any run and on any rank. */
uint64_t orr_subject_key(const OrrRunStats *stats, const OrrSubject *subject);
