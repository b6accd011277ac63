/* What the public calls share: the simulator, the way into and out of a call, and handles. */
#pragma once

#include "model/memory/view.h"
#include "sim/api/orrery.h"
#include "sim/api/probe.h"
#include "sim/machine/attribution.h"
#include "sim/machine/fence.h"
#include "sim/machine/host.h"
#include "sim/machine/memory.h"
#include "sim/machine/stream.h"
#include "traces/store/store.h"

#include <stdatomic.h>

#define ORR_HOLD_POINTS (ORR_HOLD_WORKER + 1)

typedef struct {
    bool armed;
    bool entered;
    uint64_t releases;
} OrrHold;

typedef struct {
    OrrId id;
    OrrLayout layout;
    uint8_t *span; /* NULL on the device */
    orr_side side;
} OrrOpenView;

struct orr_sim {
    OrrMachine machine;
    OrrProblem *problem;          /* the machine's */
    const char *call;             /* the name of the call in progress */
    const OrrLiveDevice *subject; /* the device that it is about */
    OrrNames *own_names;
    OrrStore *store;
    const char *format;
    OrrProbe *probe;
    bool strict;
    bool shut_down;
    OrrProblem verdict; /* of the shutdown */

    OrrHandles views;
    uint64_t captures; /* streams that are recording one */
    OrrTime polled_at_ns;
    unsigned polls; /* fruitless ones at that instant */

    GMutex lock;
    _Atomic uintptr_t caller; /* the thread that holds the lock */
    GHashTable *last_errors;  /* thread -> OrrProblem */
    GCond hold_changed;
    OrrHold holds[ORR_HOLD_POINTS];
};

/* In place of an OrrCallKind, for calls that get no row. */
enum {
    ORR_CALL_UNLOGGED = -1, /* it changes the run */
    ORR_CALL_REPORT = -2,   /* it does not, and is allowed after shutdown */
};

/* The body of a public call: takes the lock, evaluates `status`, and records the call or its error.
 */
#define ORR_CALL(sim, call, status)                                                                \
    (orr_sim_enter(sim, __func__, call) ? orr_sim_leave(sim, status) : orr_last_error(sim)->kind)

/* ---- call.c ---- */

/* False, with the thread's last error set, if the call cannot be made. */
bool orr_sim_enter(orr_sim *sim, const char *name, int kind);
orr_status orr_sim_leave(orr_sim *sim, orr_status status);

/* For calls that cannot fail, which even a callback may make: whether it took the lock. */
bool orr_sim_lock(orr_sim *sim);
void orr_sim_unlock(orr_sim *sim, bool locked);

/* Gives up the lock until a hold has changed. */
void orr_sim_sleep(orr_sim *sim);

/* Where the calling thread's last error is kept. */
OrrProblem *orr_sim_last_error(orr_sim *sim);

/* LIMIT if ids for `more` commands or handles might run out. */
orr_status orr_sim_check_room(orr_sim *sim, uint64_t more);

/* Each finds what a handle names, and makes its device the subject of the call. */
orr_status orr_sim_device(orr_sim *sim, uint32_t ordinal, OrrLiveDevice **out_device);
orr_status orr_sim_stream(orr_sim *sim, orr_stream handle, OrrLiveStream **out_stream);
orr_status orr_sim_flight(orr_sim *sim, orr_fence fence, orr_status if_gone,
                          OrrFlight **out_flight);

/* Copies a result that begins with its size, which it leaves as the caller set it. */
orr_status orr_sim_give(orr_sim *sim, void *out, const void *result, size_t size);

/* ---- faults.c and holds.c ---- */

/* A fault point: the one-shot fault if it is armed, or else the probe's. */
orr_status orr_sim_fault(orr_sim *sim, orr_fault_point at);

static inline bool orr_sim_probed(orr_sim *sim, OrrProbePoint point)
{
    return sim->probe && orr_probe_fails(sim->probe, point);
}

/* Blocks if the hold is armed (L9). CONTRACT if the simulator was shut down meanwhile. */
orr_status orr_sim_pass(orr_sim *sim, orr_hold_point point);

/* ---- devices.c ---- */

/* Applies a device's name or key file, and its settings, to a description. */
orr_status orr_describe_device(const char *device, const char *settings,
                               OrrDescription *description, OrrProblem *problem);

/* Reads the device's description: CONTRACT if it has changed (G9). */
orr_status orr_sim_check_description(orr_sim *sim);

/* CONTRACT if nothing more can be captured on it (H5). */
orr_status orr_sim_check_unsealed(orr_sim *sim, const OrrLiveDevice *device);

/* ---- streams.c, fences.c and clock.c ---- */

/* CONTRACT if it takes no more work (G7, G8). */
orr_status orr_sim_check_open(orr_sim *sim, const OrrLiveStream *stream);

orr_status orr_sim_recover(orr_sim *sim, OrrLiveStream *stream);
orr_status orr_sim_wait(orr_sim *sim, OrrFlight *flight);

/* Spends a query's time, and sees whether `mark`, which may be NULL, has been reached by then. */
bool orr_sim_poll(orr_sim *sim, const OrrLiveDevice *device, OrrMark *mark);

/* ---- kernels.c and submission.c ---- */

/* NULL if the kernel compiles. Else its failure, held once, which is also the call's problem. */
OrrFailure *orr_sim_compile(orr_sim *sim, const char *kernel);

/* Takes `commands` (OrrEncoded) and `capture`. That and `out_fence` may be NULL. */
orr_status orr_sim_submit(orr_sim *sim, OrrLiveStream *stream, GPtrArray *commands,
                          OrrProgram *capture, const orr_batch *options, orr_fence *out_fence);

/* ---- views.c and record.c, at shutdown ---- */

/* Reports the views that are still open as leaks, and closes them. */
void orr_sim_close_views(orr_sim *sim);

/* Puts the last rows, and completes the database. */
orr_status orr_sim_finish_record(orr_sim *sim);
