/* Sets two profiles side by side: which work matches, how fast the host was, and what moved by more
 * than noise. */
#pragma once

#include "sim/analysis/compare/survey.h"

/* Indexes of the two runs. */
enum {
    ORR_BASE,
    ORR_NEW,
    ORR_RUNS
};

/* One subject in both runs. Figures are per step. */
typedef struct {
    const OrrProfile *profile; /* one that has the subject */
    OrrSubject subject;
    double count[ORR_RUNS];
    double own_ns[ORR_RUNS]; /* free of noise */
    double unmatched_ns;     /* the part of NEW's that BASE has no match for */
    /* Of the work that moved, as recorded and as often as NEW does it; 0 if none did. */
    double moved_ns[ORR_RUNS];
} OrrFinding;

typedef struct {
    GArray *findings;       /* OrrFinding, from 1 */
    OrrId *finding_of;      /* by NEW's work */
    bool *matched;          /* by NEW's work */
    OrrRetiming *retimings; /* by NEW's work: BASE's cost, unless the work is new or moved */
    double host_factor;     /* NEW's host time over BASE's for most work; NAN if none matches */
    double matched_share;   /* of the device time of one run or the other, whichever is more */
} OrrJudgement;

/* Both profiles must outlive the judgement. */
OrrJudgement *orr_judge(const OrrProfile *base, const OrrProfile *new);
void orr_judgement_free(OrrJudgement *judgement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrJudgement, orr_judgement_free)

static inline OrrFinding *orr_judgement_finding(const OrrJudgement *judgement, OrrId id)
{
    return &g_array_index(judgement->findings, OrrFinding, id);
}

/* Equal for the same subject of any profile and any rank. */
uint64_t orr_subject_key(const OrrProfile *profile, const OrrSubject *subject);
