/* Failures, and the bytes that they left unwritten (E5-E10). A buffer's taint is an OrrRanges whose
 * values are failures' ids. */
#pragma once

#include "model/device/problem.h"
#include "model/memory/ranges.h"

#define ORR_KEPT_SKIPS 16

typedef struct {
    OrrId id;
    orr_status kind;
    char *message;
    uint64_t holds; /* one for each tainted byte, and one for each caller that holds it */
    uint64_t skip_count;
    const char *skipped[ORR_KEPT_SKIPS]; /* a ring of kernel names, which outlive it */
} OrrFailure;

/* Zeroed, it is empty. */
typedef struct {
    GHashTable *held; /* id -> OrrFailure */
    OrrId count;
} OrrFailures;

void orr_failures_clear(OrrFailures *failures);

/* A new failure, which the caller holds once. */
OrrFailure *orr_failure_new(OrrFailures *failures, orr_status kind, const char *message);
void orr_failure_drop(OrrFailures *failures, OrrFailure *failure, uint64_t holds);
void orr_failure_count_skip(OrrFailure *failure, const char *kernel);

/* Gives a range to `failure`; NULL clears it. */
void orr_taint_set(OrrFailures *failures, OrrRanges *taint, uint64_t offset, uint64_t bytes,
                   OrrFailure *failure);

/* The same for just those bytes that carry no failure yet. */
void orr_taint_add(OrrFailures *failures, OrrRanges *taint, uint64_t offset, uint64_t bytes,
                   OrrFailure *failure);

/* Taint moves with the bytes of a copy. The ranges may overlap. */
void orr_taint_copy(OrrFailures *failures, OrrRanges *to, uint64_t to_offset, const OrrRanges *from,
                    uint64_t from_offset, uint64_t bytes);

/* The first bytes of a range that carry a failure; their value is 0 if there are none. */
OrrRun orr_taint_first_run(const OrrRanges *taint, uint64_t offset, uint64_t bytes);

/* The first failure in a range, or NULL. */
OrrFailure *orr_taint_first(const OrrFailures *failures, const OrrRanges *taint, uint64_t offset,
                            uint64_t bytes);

/* Appends to `roots` the failures in a range that it does not have yet, in order met. */
void orr_taint_collect(const OrrFailures *failures, const OrrRanges *taint, uint64_t offset,
                       uint64_t bytes, GPtrArray *roots);

/* Makes `roots` the causes of the error in `problem`. */
void orr_problem_blame(OrrProblem *problem, OrrFailure *const *roots, size_t count);
