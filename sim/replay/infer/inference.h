/* What the rules of inference share. Each rule looks for one kind of cause and adds edges; none
 * sets a lag, which fit.c does for all of them at the end. */
#pragma once

#include "model/base/sort.h"
#include "sim/core/stream.h"
#include "sim/replay/dag.h"

/* Host and device clocks are allowed to disagree by this much when a guess is checked.
 * Some profilers round times to 1 us, at both ends. */
#define ORR_CLOCK_TOLERANCE_NS 2000

/* A wait that ends within this of some work's end looks caused by it. In real recordings, 90% of
 * blocked calls return within 8 us, and 99% of waits for another stream end within 21 us. */
#define ORR_PROMPT_NS 20000

/* How many of a team's latest streams are remembered. */
#define ORR_RECENT_STREAMS 8

/* What the sweep over calls knows of a stream when it comes to a call. */
typedef struct {
    OrrStreamOrder order; /* of its commands so far, by id */
    OrrId longest;        /* the last of those to end */
    OrrId latest; /* what a wait for the stream waits for: the last to end of its work so far */
    uint8_t syncs_left; /* device syncs that are still to wait for `latest` */
    OrrId next_unsynced;
} OrrStreamState;

/* And of a device. Its lists of streams spare a call from looking at those that lie idle. */
typedef struct {
    OrrId latest;   /* the last to end of its work so far */
    OrrId unsynced; /* the first of the streams with syncs left */
    OrrDeviceOrder order;
} OrrDeviceState;

/* And of threads that take turns, and so share a current stream. */
typedef struct {
    OrrId recent[ORR_RECENT_STREAMS]; /* streams launched on, latest first */
    guint fresh_records;              /* events recorded since the last launch */
    bool polls;
} OrrTeamState;

typedef struct {
    const OrrWorkload *workload;
    OrrDag *dag;
    bool strict; /* an edge must take time, unless it is a launch or stream order */

    OrrTime *device_shifts_ns; /* by device: from its recorded times to the run's */
    OrrTime *meetings_ns;      /* by meeting */

    /* By command: the call from which on it is known to be queued. Never falls along a stream. */
    OrrId *issues;
    OrrId *launched;      /* by call: its first command */
    OrrId *next_launched; /* by command: the next of the same call */
    OrrSortKey *ends;     /* commands by process, then by end */

    OrrStreamState *streams;
    OrrDeviceState *devices;
    OrrTeamState *teams;
    struct OrrEventBook *events;
} OrrInference;

static inline OrrSpan orr_infer_call_span(const OrrInference *inference, OrrId call)
{
    return orr_dag_call(inference->dag, call)->recorded;
}

static inline OrrSpan orr_infer_command_span(const OrrInference *inference, OrrId command)
{
    return orr_dag_command(inference->dag, command)->recorded;
}

static inline OrrId orr_infer_stream_of(const OrrInference *inference, OrrId command)
{
    return orr_commands(inference->workload)[command].stream;
}

static inline OrrDeviceState *orr_infer_device_of(const OrrInference *inference, OrrId stream)
{
    return &inference->devices[orr_streams(inference->workload)[stream].device];
}

static inline OrrTeamState *orr_infer_team(const OrrInference *inference, OrrId call)
{
    OrrId thread = orr_dag_call_item(inference->dag, call)->thread;
    return &inference->teams[orr_dag_thread(inference->dag, thread)->team];
}
