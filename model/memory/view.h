/* Strided views of a span: their checks (D2-D8), and the walk over their elements. */
#pragma once

#include "model/memory/buffer.h"

/* A view that has passed its checks. */
typedef struct {
    OrrOperand span;
    orr_view_info info;
    size_t rank;
    uint64_t shape[ORR_MAX_RANK];
    int64_t strides[ORR_MAX_RANK];
    int64_t offset;
} OrrLayout;

orr_status orr_layout_check(const OrrHandles *buffers, orr_buffer buffer, const orr_view *view,
                            OrrLayout *out_layout, OrrProblem *problem);

/* A place in the walk, first axis fastest: one element, or all of a contiguous view. */
typedef struct {
    uint64_t at;    /* in bytes from the span's start */
    uint64_t bytes; /* 0 once the walk is over */
    uint64_t index[ORR_MAX_RANK];
} OrrCursor;

OrrCursor orr_cursor_begin(const OrrLayout *layout);
void orr_cursor_advance(OrrCursor *cursor, const OrrLayout *layout);

#define ORR_EACH_PLACE(place, layout)                                                              \
    for (OrrCursor place = orr_cursor_begin(layout); place.bytes;                                  \
         orr_cursor_advance(&place, layout))

/* "shape=[2,2] strides=[1,-2] offset=2". The caller frees it. */
char *orr_layout_text(const OrrLayout *layout);
