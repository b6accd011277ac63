/* What the rules of inference share. Each rule looks for one kind of cause and adds edges; none
 * sets a lag, which fit.c does for all of them at the end. */
#pragma once

#include "model/base/sort.h"
#include "sim/replay/dag.h"

/* Host and device clocks are allowed to disagree by this much when a guess is checked. */
#define ORR_CLOCK_TOLERANCE_NS 2000

/* A wait that ends within this of some work's end looks caused by it. */
#define ORR_PROMPT_NS 20000

/* How many of a team's latest streams are remembered. */
#define ORR_RECENT_STREAMS 8

/* What the sweep over calls knows of a stream when it comes to a call. */
typedef struct {
    OrrId tail;   /* its last command so far */
    OrrId latest; /* what a wait for the stream waits for: the last to end of its work so far */
    uint8_t syncs_left; /* device syncs that are still to wait for `latest` */
    bool fresh;         /* it is on its device's list of that name */
    OrrId next_unsynced;
    OrrId next_fresh;
} OrrStreamState;

/* And of a device. Its lists of streams spare a call from looking at those that lie idle. */
typedef struct {
    OrrId latest;   /* the last to end of its work so far */
    OrrId legacy;   /* the legacy stream that last had work */
    OrrId unsynced; /* the first of the streams with syncs left */
    OrrId fresh;    /* the first of the blocking streams with work since the legacy stream's last */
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

/* ---- evidence.c ---- */

OrrTime orr_infer_time(const OrrInference *inference, OrrPoint point);

/* Adds an edge, unless it is there already or goes back in recorded time. Since every edge goes
 * forward, a cycle would have to lie within one instant, which `strict` rules out. */
bool orr_infer_edge(OrrInference *inference, OrrPoint from, OrrPoint to, OrrCause cause,
                    bool inferred);

/* An edge from a command's end; or from within it, where the recording has it still running. */
bool orr_infer_after(OrrInference *inference, OrrId command, OrrPoint to, OrrCause cause,
                     bool inferred);

/* When the latest of a command's causes so far came. */
OrrTime orr_infer_ready_ns(const OrrInference *inference, OrrId command);

/* Whether a command had ended by then, as far as the clocks can tell. 0 has. */
bool orr_infer_done_by(const OrrInference *inference, OrrId command, OrrTime at_ns);

/* From now on, whoever waits for the stream or its device waits for `command` too. */
void orr_infer_hold_stream(OrrInference *inference, OrrId stream, OrrId command);

/* The sweep has come to a command's issue. */
void orr_infer_issue(OrrInference *inference, OrrId command);

typedef struct {
    OrrId process;
    OrrSpan window;   /* closed at both ends */
    OrrId issued_by;  /* a call */
    OrrId not_stream; /* if set, any other stream */
    bool drains;      /* only the last command that its stream had by `issued_by` */
} OrrSuspect;

/* The last command to end within the window that fits the description, or 0. */
OrrId orr_infer_last_to_end(const OrrInference *inference, OrrSuspect suspect);

/* ---- The stages, in the order that they run ---- */

void orr_infer_match_collectives(OrrInference *inference);  /* ranks.c: also offsets clocks */
void orr_infer_lay_out(OrrInference *inference);            /* layout.c */
void orr_infer_meetings(OrrInference *inference);           /* ranks.c */
void orr_infer_launches_and_order(OrrInference *inference); /* order.c */
void orr_infer_handoffs(OrrInference *inference);           /* threads.c */

/* Then, call by call: */
void orr_infer_legacy_order(OrrInference *inference, OrrId command);    /* order.c */
struct OrrEventBook *orr_event_book_new(const OrrInference *inference); /* events.c */
void orr_event_book_free(struct OrrEventBook *book);
void orr_infer_event_record(OrrInference *inference, OrrId call);
void orr_infer_stream_wait(OrrInference *inference, OrrId call);
void orr_infer_event_sync(OrrInference *inference, OrrId call);
void orr_infer_polling(OrrInference *inference, OrrId call);
void orr_infer_stream_sync(OrrInference *inference, OrrId call); /* syncs.c */
void orr_infer_device_sync(OrrInference *inference, OrrId call);
void orr_infer_blocking_copy(OrrInference *inference, OrrId call);
void orr_infer_unannounced_sync(OrrInference *inference, OrrId call);

/* Then: */
void orr_infer_rehome_edges(OrrInference *inference);      /* events.c */
void orr_infer_blocking_launches(OrrInference *inference); /* syncs.c */
void orr_infer_late_starts(OrrInference *inference);       /* order.c */
void orr_infer_crowding(OrrInference *inference);          /* crowding.c */
void orr_infer_launch_queue(OrrInference *inference);      /* queue.c */
void orr_infer_fit(OrrInference *inference);               /* fit.c */
