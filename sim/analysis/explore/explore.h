/* Explores a program or a function that uses the library: runs it cleanly, then with each call that
 * can fail failing in turn, then with perturbed times (doc/explore.md). */
#pragma once

#include "sim/analysis/explore/runner.h"

#define ORR_DEFAULT_SEEDS 8
#define ORR_DEFAULT_TIMEOUT_S 10
#define ORR_ALL_FAULTS INT32_MAX

typedef struct {
    OrrExplored subject;
    const char *only; /* the name of a trial to run alone, and not captive */
    int seeds;
    int faults;         /* the most calls to fail, of each point and simulator */
    int jobs;           /* 0: one for each core */
    OrrTime timeout_ns; /* 0: the default, which for `only` is none */
    /* A trial's name between these two is a shell command that runs it alone. */
    const char *command_head, *command_tail;
    const char *command_limit; /* follows the name of one that hangs, so that it ends; or NULL */
} OrrExploreOptions;

typedef struct {
    char *kind;
    char *message; /* in its first trial */
    char *command;
    GArray *trials;   /* size_t, ascending: indexes into the exploration's */
    bool is_fleeting; /* it did not recur when its first trial was run again, alone */
} OrrFinding;

typedef struct {
    GArray *trials;      /* OrrTrial; the clean one is first */
    GPtrArray *findings; /* OrrFinding, in the order of their first trials */
    uint64_t simulators; /* these two are of the first trial */
    uint64_t calls[ORR_PROBE_POINTS];
    uint64_t unreached; /* trials that ended before the call that was to fail */
    bool is_cut_short;  /* the clean run went wrong, so nothing else was tried */
} OrrExploration;

OrrExploration *orr_exploration_run(const OrrExploreOptions *options, GError **error);
void orr_exploration_free(OrrExploration *exploration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrExploration, orr_exploration_free)

static inline const OrrTrial *orr_finding_trial(const OrrExploration *exploration,
                                                const OrrFinding *finding, size_t which)
{
    return &g_array_index(exploration->trials, OrrTrial,
                          g_array_index(finding->trials, size_t, which));
}
