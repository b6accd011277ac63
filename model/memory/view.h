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

/* A place in the walk, first axis fastest. It starts as {.element = layout->offset}. */
typedef struct {
    int64_t element; /* from the span's start */
    uint64_t index[ORR_MAX_RANK];
} OrrCursor;

void orr_cursor_advance(OrrCursor *cursor, const OrrLayout *layout);

/* "shape=[2,2] strides=[1,-2] offset=2". The caller frees it. */
char *orr_layout_text(const OrrLayout *layout);
