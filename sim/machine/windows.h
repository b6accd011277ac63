/* Profiling windows (group J). */
#pragma once

#include "model/memory/taint.h"

typedef struct {
    GHashTable *open;  /* by token */
    uint64_t count;    /* opened so far */
    uint64_t reviewed; /* those with lower tokens are spoiled or closed */
} OrrWindows;

void orr_windows_init(OrrWindows *windows);
void orr_windows_clear(OrrWindows *windows);

/* Returns its token. */
uint64_t orr_windows_open(OrrWindows *windows, OrrTime now_ns);

/* NOT_REGISTERED if it is not open. PROFILE, and closed all the same, if it is spoiled. */
orr_status orr_windows_close(OrrWindows *windows, uint64_t token, OrrTime now_ns, OrrTime *out_ns,
                             OrrProblem *problem);

/* Spoils those that are open now, unless an earlier failure has. */
void orr_windows_spoil(OrrWindows *windows, OrrFailure *cause);
