/* The host's side of time. It works and blocks by running the event queue, and states what it
 * waited for, so that a replay can wait for the same. */
#pragma once

#include "sim/machine/mark.h"

/* Time passes, and all that is due by then happens. */
void orr_host_work(OrrMachine *machine, OrrTime ns);

static inline OrrTime orr_host_wake_ns(const OrrMachine *machine, const OrrLiveDevice *device)
{
    return orr_machine_cost(machine, device->description.costs.wake_ns);
}

/* Blocks until `wake_ns` after every mark, or not at all if that is past. INDETERMINATE, and no
 * time passes, if one can never be reached. */
orr_status orr_host_wait(OrrMachine *machine, OrrMark *const *marks, size_t count, OrrTime wake_ns);

/* The same for all that a stream has been given. */
orr_status orr_host_wait_for_stream(OrrMachine *machine, OrrLiveStream *stream);

/* The same for the work queued on the operands' buffers. */
orr_status orr_host_wait_for_buffers(OrrMachine *machine, const OrrOperand *operands, size_t count);

/* One transfer that the host makes itself. */
typedef struct {
    OrrCommandKind kind; /* anything but a download writes to the buffer */
    const char *name;
    const void *from;
    void *to;
    bool pageable;
} OrrDirect;

/* Waits as orr_host_wait_for_buffers() does, and then makes every transfer, or none: UNWRITTEN if
 * one would read what was never written. */
orr_status orr_host_transfer(OrrMachine *machine, const OrrOperand *operands,
                             const OrrDirect *transfers, size_t count);
