/* The event queue: the only thing that moves virtual time. */
#pragma once

#include "model/base/base.h"

typedef void (*OrrHandler)(void *data);

typedef struct {
    OrrTime at_ns;
    uint64_t serial;
    OrrHandler handler;
    void *data;
} OrrEvent;

/* Zeroed, it is empty and at time 0. */
typedef struct {
    OrrTime now_ns;
    uint64_t scheduled; /* events so far */
    OrrEvent *heap;
    size_t length;
    size_t capacity;
} OrrQueue;

/* Drops the events that are left, without running them. */
void orr_queue_clear(OrrQueue *queue);

/* An instant in the past counts as now. */
void orr_queue_schedule(OrrQueue *queue, OrrTime at_ns, OrrHandler handler, void *data);

/* The same, but it runs after the other events of its instant, even those that are scheduled later.
 * For a choice among things that all come at once. */
void orr_queue_schedule_last(OrrQueue *queue, OrrTime at_ns, OrrHandler handler, void *data);

/* Moves time to the next event and runs it. False if there is none. */
bool orr_queue_step(OrrQueue *queue);

/* Runs every event that is due by `until_ns`, then moves time there. Those that are to run last in
 * that instant stay, since the caller may yet add to it. */
void orr_queue_run_until(OrrQueue *queue, OrrTime until_ns);

/* The time of the next event, or ORR_NULL. */
static inline OrrTime orr_queue_next_ns(const OrrQueue *queue)
{
    return queue->length ? queue->heap[0].at_ns : ORR_NULL;
}
