/* The steps that a comparison rests on: those in range, less warm-up and a cut end. */
#pragma once

#include "model/base/sort.h"
#include "sim/replay/replay.h"

typedef struct {
    const OrrReplay *replay;
    bool *steady;         /* by index of step */
    OrrId *steady_counts; /* by process */
    OrrId fewest;         /* steady steps, of any process that has work; 0 if none has */
    bool lone;            /* a steady step has none before it, and so only a span for a period */
    OrrSortKey *launches; /* every command, with its step as `major`, in order of launch */
    OrrSortKey *starts;   /* every step, by process and then by start */
} OrrWindow;

/* `replay` must outlive the window. */
OrrWindow *orr_window_new(const OrrReplay *replay);
void orr_window_free(OrrWindow *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrWindow, orr_window_free)

/* The index of the step that a process was in at an instant of the DAG's recorded clock, or 0.
 * The time between two steps belongs to the first. */
OrrId orr_window_step_at(const OrrWindow *window, OrrId process, OrrTime at_ns);

/* Medians over the steady steps; NAN if there are none. */
typedef struct {
    double period_ns;
    double span_ns;
    double busy_ns;
    double overlap_ns; /* the commands' durations, less the time that any was running */
} OrrStepTimes;

/* `replay` is the window's, or a change of it. */
OrrStepTimes orr_window_times(const OrrWindow *window, const OrrReplay *replay);

/* The median over the steady steps of `values`, which is by index of step; NAN if there are none.
 */
double orr_window_median(const OrrWindow *window, const int64_t *values);
