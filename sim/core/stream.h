/* The order of work on streams, which follows from the order of calls alone. A running program gets
 * its dependencies from these rules, and inference checks the same ones against recorded times.
 *
 * "Work" is whatever stands for a command or a launch on the caller's side, and is never NULL. */
#pragma once

#include "model/rows/cause.h"
#include "model/rows/work.h"

typedef struct OrrStreamOrder OrrStreamOrder;

/* What a device's legacy and blocking streams share. Zeroed, none has had work. */
typedef struct {
    OrrStreamOrder *legacy; /* the one that last had work */
    uint64_t legacy_turns;  /* how often it has */
    OrrStreamOrder *busy;   /* the first of the blocking streams with work since then */
} OrrDeviceOrder;

struct OrrStreamOrder {
    OrrDeviceOrder *device;
    OrrStreamKind kind;
    void *tail; /* its latest work */

    uint64_t legacy_turns_seen;
    bool is_busy;
    OrrStreamOrder *next_busy;
};

typedef void (*OrrOrderVisitor)(void *earlier, OrrCause cause, void *data);

/* Visits the work that new work on the stream has to follow, which is also what synchronizing the
 * legacy stream waits for:
 * - the stream's own tail, as ORR_CAUSE_STREAM_ORDER;
 * - for the legacy stream the tails of the blocking ones, and for those the legacy stream's, as
 *   ORR_CAUSE_STREAM_WAIT. Work that its own tail has followed already is left out. */
void orr_stream_order_visit(const OrrStreamOrder *stream, OrrOrderVisitor visit, void *data);

/* `work` becomes its tail. */
void orr_stream_order_append(OrrStreamOrder *stream, void *work);

/* A stream holds only so many launches, and the call that makes one more blocks until the oldest
 * has ended. A batch or a graph takes one place, whatever its size. Zeroed, it is empty. */
typedef struct {
    GPtrArray *ring;
    uint64_t count;
} OrrLaunchQueue;

/* Adds a launch. Returns the one that it displaces and so has to wait for, or NULL. `depth` is
 * positive, and always the same. */
void *orr_launch_queue_add(OrrLaunchQueue *queue, int64_t depth, void *launch);

/* `forget` is called for each launch still there, unless it is NULL. */
void orr_launch_queue_clear(OrrLaunchQueue *queue, GDestroyNotify forget);
