/* Events, and the waits for them. */
#pragma once

#include "sim/replay/infer/inference.h"

struct OrrEventBook *orr_event_book_new(const OrrInference *inference);
void orr_event_book_free(struct OrrEventBook *book);

/* In the sweep, each for its kind of call. */
void orr_infer_event_record(OrrInference *inference, OrrId call);
void orr_infer_stream_wait(OrrInference *inference, OrrId call);
void orr_infer_event_sync(OrrInference *inference, OrrId call);
void orr_infer_polling(OrrInference *inference, OrrId call);

/* After the sweep. */
void orr_infer_rehome_edges(OrrInference *inference);
