/* Streams: what each is recording and waiting for, and its rows. */
#pragma once

#include "sim/machine/machine.h"

OrrLiveStream *orr_live_stream_new(OrrMachine *machine, OrrLiveDevice *device, const char *name);
void orr_live_stream_free(OrrLiveStream *stream);

/* Where a device's direct transfers are recorded. It has no number, and takes no batch. */
OrrLiveStream *orr_live_stream_direct(OrrLiveDevice *device);

/* Its id among the rows; the row is put the first time. */
OrrId orr_live_stream_row(OrrMachine *machine, OrrLiveStream *stream);

OrrTitle orr_live_stream_title(const OrrLiveStream *stream);

/* Forgets the batch that it is recording. */
void orr_live_stream_discard(OrrLiveStream *stream);

/* Makes its next batch wait for `mark`. */
void orr_live_stream_await(OrrLiveStream *stream, OrrMark *mark);

/* Puts the row of a command that has just ended on `stream`, and those of its bindings. */
void orr_live_stream_record(OrrMachine *machine, OrrLiveStream *stream, OrrId id,
                            OrrCommandRow *row, const OrrOperand *operands, size_t count);
