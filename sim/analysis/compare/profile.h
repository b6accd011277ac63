/* A profile: all that a comparison needs to know of a run, and all that a baseline file keeps.
 *
 * Every cost of the run (a command's duration, a call's, a stretch of host time, a lag) is a sample
 * of some *work*, which is what two runs match by. Work belongs to a *subject*, which is what
 * people know it by: a kernel, a call or a scope. */
#pragma once

#include "sim/analysis/compare/metric.h"
#include "sim/analysis/compare/window.h"
#include "sim/replay/whatif/match.h"

/* With fewer steady steps, a median is at the mercy of one stall. */
#define ORR_ENOUGH_STEPS 3

typedef enum {
    ORR_SUBJECT_KERNEL,
    ORR_SUBJECT_COLLECTIVE,
    ORR_SUBJECT_COPY,     /* or fill, within devices */
    ORR_SUBJECT_TRANSFER, /* to or from the host */
    ORR_SUBJECT_CALL,
    ORR_SUBJECT_SYNC,        /* a call that waits for the device, less its waiting */
    ORR_SUBJECT_SCOPE,       /* less the scopes and calls inside it */
    ORR_SUBJECT_STREAM_WAIT, /* the lag of a command that waits for another stream */
    ORR_SUBJECT_LAG,         /* any other, before a command or a call's return */
    ORR_SUBJECT_KINDS
} OrrSubjectKind;

/* Subjects of one family are disturbed by the same things. */
typedef enum {
    ORR_FAMILY_DEVICE,
    ORR_FAMILY_LINK,
    ORR_FAMILY_HOST,
    ORR_FAMILY_LAG,
    ORR_FAMILY_COUNT
} OrrFamily;

typedef struct {
    const char *word;
    OrrFamily family;
} OrrSubjectKindInfo;

extern const OrrSubjectKindInfo orr_subject_kinds[ORR_SUBJECT_KINDS];

typedef struct {
    OrrName name; /* all three are stems */
    OrrName under;
    /* Of host time: the innermost annotation that it is or lies in, steps aside. Outside any, a
     * thread that marks no steps is a phase of its own, as the backward pass is. */
    OrrName phase;
    int32_t rank;
    uint8_t kind; /* OrrSubjectKind */
} OrrSubject;

/* Over the steady steps of its rank. */
typedef struct {
    OrrIdentity identity;
    OrrId subject;
    bool counted;   /* each sample is one of its subject: a scope is counted by its last stretch */
    double count;   /* samples per step; 0 if there are only some outside the window */
    double cost_ns; /* what one typically takes */
    double error;   /* the standard error of that, relative to it */
} OrrWork;

typedef struct {
    OrrNames *names;
    GArray *subjects; /* OrrSubject, from 1 */
    GArray *works;    /* OrrWork, from 1 */

    double metrics[ORR_METRIC_COUNT]; /* NAN where not measured */
    OrrStepTimes typical;             /* with every cost at its typical value */
    OrrName devices;                  /* their distinct names */
    int64_t ranks;
    int64_t steps; /* OrrWindow's `fewest` */
    bool marked;   /* its steps are scopes, not the whole run */
    bool lone;
    bool simulated;
    bool python_stacks;

    /* These need the run's database, and are filled in only where they are wanted. */
    OrrName digest;
    GArray *answers; /* OrrAnswer */
} OrrProfile;

/* What a budget's query gave. */
typedef struct {
    OrrName sql;
    double value;
} OrrAnswer;

OrrProfile *orr_profile_new(void);
void orr_profile_free(OrrProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrProfile, orr_profile_free)

static inline OrrSubject *orr_profile_subject(const OrrProfile *profile, OrrId id)
{
    return &g_array_index(profile->subjects, OrrSubject, id);
}

static inline OrrWork *orr_profile_work(const OrrProfile *profile, OrrId id)
{
    return &g_array_index(profile->works, OrrWork, id);
}

static inline OrrFamily orr_profile_family(const OrrProfile *profile, const OrrWork *work)
{
    return orr_subject_kinds[orr_profile_subject(profile, work->subject)->kind].family;
}
