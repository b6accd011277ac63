/* Advice: simulates the plausible changes to a run, and ranks them by the time that they save. */
#pragma once

#include "sim/replay/verdict.h"

typedef struct {
    char *title;       /* "Stop waiting for the device in aten::item" */
    char *remedy;      /* what to change in the program; or, if it does not help, why not */
    char *flags;       /* that reproduce it with `orrery replay` */
    OrrTime period_ns; /* the median step under the change */
    OrrTime saved_ns;
    OrrGrade trust;
    char *trust_reason;
    bool sweeping; /* it is about the whole run, not about one name */
    bool helps;    /* by at least a hundredth of the step */
} OrrAdvice;

/* An OrrAdvice for each change tried: those that help, most first, then those that do not. Empty
 * without device work. The array owns their texts, which hold users' names as they are. */
GArray *orr_advise(const OrrReplay *baseline);
