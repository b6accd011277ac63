/* The seam through which a simulator is explored from outside: every point that can fail and every
 * modelled duration passes through here. Calls on one probe are made under its simulator's lock. */
#pragma once

#include "model/base/base.h"

typedef struct OrrProbe OrrProbe;

/* What the library does when a point fails. */
typedef enum {
    ORR_PROBE_ALLOC,    /* orr_alloc() is OOM */
    ORR_PROBE_TRANSFER, /* an upload or download, direct or queued, is POISONED */
    ORR_PROBE_COMPILE,  /* orr_compile() is COMPILE; a launch taints what it writes */
    ORR_PROBE_DISPATCH, /* encoding or dispatching a launch is DISPATCH */
    ORR_PROBE_SUBMIT,   /* the batch is NOT_SUBMITTED */
    ORR_PROBE_FENCE,    /* asked at submission: the fence will fail, quiescent */
    ORR_PROBE_POINTS
} OrrProbePoint;

/* Whether a simulator that is being created must keep its rows in memory, since trials that run
 * side by side would all replace that file. */
bool orr_probe_spares(const char *database);

/* The probe for a simulator that is being created. NULL, as is usual, if nobody is exploring; the
 * other functions are then not called. */
OrrProbe *orr_probe_attach(void);

/* Its simulator has shut down, and has reported all its hazards. */
void orr_probe_detach(OrrProbe *probe);

bool orr_probe_fails(OrrProbe *probe, OrrProbePoint point);

/* What to use, in [0, ORR_MAX_TIME], in place of a command's duration, a lag or a host cost. */
OrrTime orr_probe_duration(OrrProbe *probe, OrrTime ns);

/* `kind` is "race", "leak" or "deadlock". */
void orr_probe_hazard(OrrProbe *probe, const char *kind, const char *message);
