/* Waiting for marks: those of the work on a buffer, and why one may never be reached. */
#pragma once

#include "sim/machine/machine.h"

/* The work on a buffer, since the host last waited for all of it. */
struct OrrBufferUse {
    GPtrArray *marks; /* OrrMark: the last batch on each stream that uses it, by stream number */
    OrrAccesses accesses;
};

OrrMark *orr_mark_ref(OrrMark *mark);
void orr_mark_unref(OrrMark *mark);

static inline bool orr_mark_reached(const OrrMark *mark)
{
    return mark->moment.at_ns != ORR_NULL;
}

/* Whether it will be reached with no further call. */
static inline bool orr_mark_queued(const OrrMark *mark)
{
    return mark->stream && !mark->waiting;
}

/* An empty list that holds the marks put in it. */
GPtrArray *orr_mark_list_new(void);

/* Says what a mark that is not queued waits for, and reports that as a deadlock the first time. The
 * caller frees the text. */
char *orr_mark_explain(OrrMachine *machine, const OrrMark *mark);

/* Makes `mark` the last user of a buffer on its stream. */
void orr_buffer_note_use(OrrBuffer *buffer, OrrMark *mark);

void orr_buffer_forget_use(OrrBuffer *buffer);
