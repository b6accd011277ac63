/* The simulated machine behind the library: devices, their streams, and the batches in flight on
 * them, as tasks of the runtime. Its callers have checked their arguments and hold its lock.
 *
 * machine.c has the whole and its memory; stream.h queues work; host.h waits for it; effects.h is
 * what commands do to bytes; fence.h is what becomes of a batch. */
#pragma once

#include "model/batch/program.h"
#include "model/device/faults.h"
#include "sim/core/journal.h"
#include "sim/core/order.h"
#include "sim/core/runtime.h"
#include "sim/core/windows.h"

#define ORR_COUNTERS (ORR_COUNT_HELD_FAILURES + 1)

typedef struct OrrMachine OrrMachine;
typedef struct OrrFlight OrrFlight;
typedef struct OrrLine OrrLine;

/* The end of a batch: all that those who wait for it need, kept for as long as any may. */
typedef struct {
    uint32_t references;
    OrrMoment moment;
    OrrId fence;
    OrrFlight *waiting; /* its batch, until that has been queued */
    OrrLine *line;      /* NULL until its batch is submitted */
    OrrId command;      /* its last; 0 until it is queued, and if it has none */
    OrrKnowledge *knowledge;
} OrrMark;

/* A device. */
typedef struct {
    uint32_t ordinal;
    OrrDescription description;
    char *fingerprints[2]; /* as it is, and as it reads once it has drifted; made on demand */
    OrrPools pools;
    GHashTable *programs; /* key -> OrrProgram */
    bool sealed;
    OrrRanges steps;   /* 1 at `step` - 1 for each step that was submitted (F8) */
    GPtrArray *staged; /* OrrEncoded: the uploads of the open weight import */
    uint64_t imported_components;
    uint64_t imported_bytes;
    OrrLine *direct; /* where its direct transfers are recorded; made on demand */
} OrrUnit;

/* A stream. */
struct OrrLine {
    uint32_t number;
    OrrId row; /* 0 until it is used */
    char *name;
    OrrUnit *unit;
    GPtrArray *encoded; /* the batch that it is recording, or NULL */
    OrrProgram *capture;
    GPtrArray *awaited; /* OrrMark that its next batch waits for, or NULL */
    OrrMark *tail;
    OrrKnowledge *knowledge;
    GQueue waiting;   /* OrrFlight behind a fence that has no batch yet */
    GQueue unsettled; /* OrrFlight, by their own links */
    OrrTime idle_since_ns;
    OrrId last_direct; /* its last command, if it is a device's direct one */
    uint32_t holding;  /* its batches that hold their buffers */
    bool crashed;      /* in a submit, and not recovered */
    bool closed;
    bool quarantined;
};

struct OrrBufferUse {
    GArray *marks; /* OrrMark *: the last batch on each stream that uses it, by stream number */
    OrrTouches touches;
};

struct OrrMachine {
    OrrRuntime runtime;
    OrrJournal journal;
    OrrProblem problem; /* of the call in progress */
    OrrFaults faults;
    OrrFailures failures;
    uint64_t counters[ORR_COUNTERS];

    GPtrArray *units;
    GPtrArray *lines;       /* by number; the default stream is 0 */
    GPtrArray *stuck_lines; /* those with waiting batches */
    OrrHandles buffers;
    OrrHandles fences;
    GHashTable *kernels; /* OrrName -> orr_kernel */
    OrrWindows windows;
    uint64_t dry_runs;
    OrrId running_call; /* that submitted the command whose effects are being applied */

    bool tracks_races;
    GArray *host_knowledge; /* OrrId by stream number */
    GArray *races;          /* scratch */

    /* If set, every modelled duration passes through it. */
    OrrTime (*perturb)(void *data, OrrTime ns);
    void *data;
};

/* It has no device yet. `owner` tells its handles from other machines'. */
void orr_machine_init(OrrMachine *machine, OrrSink *sink, OrrNames *names, uint64_t owner);

/* Lets all work end that can, reports deadlocks and leaks, and puts the rows that are still open.
 */
void orr_machine_finish(OrrMachine *machine);

/* After orr_machine_finish(). */
void orr_machine_clear(OrrMachine *machine);

/* Takes the description. The first device gets the default stream. */
OrrUnit *orr_machine_add_unit(OrrMachine *machine, const OrrDescription *description);

static inline OrrUnit *orr_machine_unit(const OrrMachine *machine, uint32_t ordinal)
{
    return machine->units->pdata[ordinal];
}

static inline OrrTime orr_machine_now(const OrrMachine *machine)
{
    return orr_runtime_now(&machine->runtime);
}

static inline OrrTime orr_machine_cost(const OrrMachine *machine, OrrTime ns)
{
    return machine->perturb ? machine->perturb(machine->data, ns) : ns;
}

static inline bool orr_machine_switch(const OrrMachine *machine, orr_switch which)
{
    return machine->faults.switches[which] != 0;
}

/* Takes a new buffer, and gives it a handle and, outside a dry run, memory. */
orr_status orr_machine_alloc(OrrMachine *machine, OrrBuffer *buffer);

/* Gives a live buffer memory if it has none yet (E11). */
orr_status orr_machine_back(OrrMachine *machine, OrrBuffer *buffer);

void orr_machine_free(OrrMachine *machine, OrrBuffer *buffer);

static inline void orr_machine_hold(OrrBuffer *buffer)
{
    buffer->holds++;
}

/* The last hold to go gives its memory back. */
void orr_machine_let_go(OrrMachine *machine, OrrBuffer *buffer);

void orr_machine_clean(OrrMachine *machine, OrrUnit *unit);

OrrMark *orr_mark_ref(OrrMark *mark);
void orr_mark_unref(OrrMark *mark);

static inline bool orr_mark_reached(const OrrMark *mark)
{
    return mark->moment.at_ns != ORR_NULL;
}

/* Whether it will be reached with no further call. */
static inline bool orr_mark_queued(const OrrMark *mark)
{
    return mark->line && !mark->waiting;
}
