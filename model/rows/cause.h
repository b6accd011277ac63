/* Rows about why things happened when they did: dependencies, and their longest chain. */
#pragma once

#include "model/rows/table.h"

/* An instant of a run that something can wait for: a kind in the low bits, then an id. */
typedef uint32_t OrrPoint;

typedef enum {
    ORR_POINT_ORIGIN,  /* the run's start; its id is 0 */
    ORR_POINT_MEETING, /* the last rank arrives at a collective */
    ORR_POINT_CALL_START,
    ORR_POINT_CALL_END,
    ORR_POINT_COMMAND_START,
    ORR_POINT_COMMAND_END,
    ORR_POINT_KINDS
} OrrPointKind;

#define ORR_POINT_KIND_BITS 3

static inline OrrPoint orr_point(OrrPointKind kind, OrrId id)
{
    return id << ORR_POINT_KIND_BITS | kind;
}

static inline OrrPointKind orr_point_kind(OrrPoint point)
{
    return point & ((1U << ORR_POINT_KIND_BITS) - 1);
}

static inline OrrId orr_point_id(OrrPoint point)
{
    return point >> ORR_POINT_KIND_BITS;
}

/* The values are stored, so the list only grows at its end. */
typedef enum {
    ORR_CAUSE_NONE,
    ORR_CAUSE_ANCHOR,       /* nothing recorded precedes it: it keeps its recorded time */
    ORR_CAUSE_LAUNCH,       /* a command waits for the call that launches it */
    ORR_CAUSE_STREAM_ORDER, /* for the command before it */
    ORR_CAUSE_STREAM_WAIT,  /* for a command on another stream */
    ORR_CAUSE_SYNC,         /* a call waits for the device */
    ORR_CAUSE_QUEUE_FULL,   /* for room in the launch queue */
    ORR_CAUSE_HANDOFF,      /* for another thread */
    ORR_CAUSE_POLL,         /* for the device, by asking again and again */
    ORR_CAUSE_COLLECTIVE,   /* a rank waits for the others */
    /* On the critical path only: */
    ORR_CAUSE_HOST,        /* a thread runs */
    ORR_CAUSE_DEVICE,      /* a command runs */
    ORR_CAUSE_UNEXPLAINED, /* a lag or a call, beyond what is typical of its kind */
    /* A dependency again: */
    ORR_CAUSE_DEVICE_FULL, /* a command waits for room beside another stream's */
    ORR_CAUSE_COUNT
} OrrCause;

/* `to` happens no sooner than `lag_ns` after `from`.
 *
 * A simulator knows its own causes, and states every one in ORR_TABLE_STATED_DEPENDENCY; only a
 * thread's order of calls and a command's own duration go without saying. ORR_TABLE_DEPENDENCY
 * holds those that a replay obeyed. In SQL a point is its number; the views take it apart. */
typedef struct {
    OrrTime lag_ns;
    OrrTime unexplained_ns; /* the part of the lag that no cause accounts for */
    OrrPoint from;
    OrrPoint to;
    uint8_t cause; /* OrrCause */
    bool inferred;
    bool coincident; /* inferred from a coincidence of times alone */
} OrrDependency;

/* A stretch of the critical path. In order of id, the links tile it without a gap. */
typedef struct {
    OrrSpan span;
    OrrId command; /* that runs, or that a lag leads to */
    OrrId thread;  /* that runs, or that a lag leads to */
    OrrId scope;   /* the operator at work: on that thread, or the one that launched the command */
    uint8_t cause; /* OrrCause */
    OrrTime coincident_ns; /* its part that is on the path only because of such a dependency */
} OrrLink;

extern const char *const orr_cause_words[];
extern const OrrTableInfo orr_stated_dependency_table, orr_dependency_table,
    orr_critical_path_table;
