/* The host's threads, each with its own place in virtual time.
 *
 * One runs at a time, and time stands still while it does. When it blocks, the event queue runs
 * until the wait of some thread ends, and that one runs next. So the order of calls follows from
 * virtual time alone. Other threads may call during any block: what a caller uses afterwards, it
 * has to hold.
 */
#pragma once

#include "sim/machine/machine.h"

struct OrrHostThread {
    OrrMachine *machine;
    OrrJournalThread *record;
    GPtrArray *direct;       /* OrrLiveStream by device, made on demand */
    GPtrArray *waits;        /* the last is in use; the others were given up, and may yet end */
    bool blocked;            /* in a call, until it runs again */
    bool stalled;            /* its wait can never end */
    bool joining;            /* it waits for another thread */
    bool away;               /* it has left, and holds nothing up */
    bool entered;            /* an operating system's thread has taken it on */
    OrrMoment left;          /* while it is away */
    OrrId added_by;          /* a call, until its first turn */
    OrrId left_after;        /* the last call before it left */
    OrrTime absent_since_ns; /* until its next turn, if it has left or is new; else ORR_NULL */
};

/* It can run from now on. The first one is running. */
OrrHostThread *orr_host_thread_add(OrrMachine *machine, const char *name);
void orr_host_thread_free(OrrHostThread *thread);

/* The running thread leaves, and the next is chosen. */
void orr_host_leave(OrrMachine *machine);

/* A thread that is away can run again. */
void orr_host_return(OrrHostThread *thread);

/* Begins a wait of the running thread that lasts at least `ns`. The caller may add causes. */
OrrWait *orr_host_begin_wait(OrrMachine *machine, OrrTime ns);

/* Blocks until that wait ends, and all that is due by then has happened. False if it never can,
 * because no event is left and every thread is blocked. */
bool orr_host_block(OrrMachine *machine);

/* The running thread is busy for a while, which does not count as blocked. */
void orr_host_work(OrrMachine *machine, OrrTime ns);

/* Blocks until another thread is away. False as orr_host_block(). */
bool orr_host_join(OrrMachine *machine, OrrHostThread *other);

/* Where the running thread's direct transfers to and from a device are recorded. */
OrrLiveStream *orr_host_direct_stream(OrrMachine *machine, OrrLiveDevice *device);
