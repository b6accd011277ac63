/* The checks on a view, in the order of their rules. */
#include "model/memory/view.h"

#include <inttypes.h>

/* Up to this many elements, overlap is looked for exactly. */
#define ENUMERATED_ELEMENTS 4096

char *orr_layout_text(const OrrLayout *layout)
{
    GString *text = g_string_new("shape=[");
    for (size_t axis = 0; axis < layout->rank; axis++)
        g_string_append_printf(text, "%s%" PRIu64, axis ? "," : "", layout->shape[axis]);
    g_string_append(text, "] strides=[");
    for (size_t axis = 0; axis < layout->rank; axis++)
        g_string_append_printf(text, "%s%" PRId64, axis ? "," : "", layout->strides[axis]);
    g_string_append_printf(text, "] offset=%" PRId64, layout->offset);
    return g_string_free(text, FALSE);
}

OrrCursor orr_cursor_begin(const OrrLayout *layout)
{
    const orr_view_info *info = &layout->info;
    return (OrrCursor){.at = (uint64_t)layout->offset * info->element_bytes,
                       .bytes = (info->contiguous ? info->count : 1) * info->element_bytes};
}

void orr_cursor_advance(OrrCursor *cursor, const OrrLayout *layout)
{
    /* Negative strides rely on unsigned arithmetic wrapping. */
    for (size_t axis = 0; axis < layout->rank && !layout->info.contiguous; axis++) {
        if (++cursor->index[axis] < layout->shape[axis]) {
            cursor->at += (uint64_t)layout->strides[axis] * cursor->bytes;
            return;
        }
        cursor->index[axis] = 0;
        cursor->at += (uint64_t)layout->info.rewinds[axis] * cursor->bytes;
    }
    cursor->bytes = 0;
}

static orr_status check_span(const OrrOperand *span, uint64_t element_bytes, OrrProblem *problem)
{
    if (span->bytes % element_bytes)
        return ORR_REFUSE_SIZES(problem, ORR_LENGTH, element_bytes, span->bytes,
                                "a span of %" PRIu64 " bytes holds no whole number of %" PRIu64
                                "-byte elements; change its length",
                                span->bytes, element_bytes);
    uint64_t bits = span->buffer->info.alignment | span->offset;
    uint64_t guaranteed = bits & (~bits + 1);
    if (guaranteed < element_bytes)
        return ORR_REFUSE_SIZES(problem, ORR_ALIGN, element_bytes, guaranteed,
                                "the span is aligned to %" PRIu64 " bytes; align its buffer and "
                                "offset to the type's %" PRIu64,
                                guaranteed, element_bytes);
    return ORR_OK;
}

/* Finds the count and the rewinds. False if an element lies outside the span. */
static bool measure(OrrLayout *layout)
{
    orr_view_info *info = &layout->info;
    int64_t length = (int64_t)(layout->span.bytes / info->element_bytes);
    int64_t lowest = layout->offset;
    int64_t highest = layout->offset;
    bool overflow = false;
    bool empty = false;
    info->count = 1;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        uint64_t extent = layout->shape[axis];
        int64_t reach = 0;
        empty |= extent == 0;
        info->count *= extent;
        if (extent == 0)
            continue;
        if (__builtin_mul_overflow(layout->strides[axis], extent - 1, &reach) ||
            reach == INT64_MIN) {
            overflow = true;
            continue;
        }
        int64_t *end = reach < 0 ? &lowest : &highest;
        overflow |= __builtin_add_overflow(*end, reach, end);
        info->rewinds[axis] = -reach;
    }
    if (empty)
        return layout->offset >= 0 && layout->offset <= length;
    return !overflow && lowest >= 0 && highest < length;
}

/* Strides of 0 let a view of a small span have any number of elements. */
static bool is_countable(const OrrLayout *layout)
{
    uint64_t bytes = layout->info.element_bytes;
    bool overflow = false;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->shape[axis] == 0)
            return true;
        overflow |= __builtin_mul_overflow(bytes, layout->shape[axis], &bytes);
    }
    return !overflow;
}

static bool is_dense(const OrrLayout *layout)
{
    uint64_t expected = 1;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->shape[axis] > 1 && (uint64_t)layout->strides[axis] != expected)
            return false;
        expected *= layout->shape[axis];
    }
    return true;
}

static bool reaches_twice(const OrrLayout *layout)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    ORR_EACH_PLACE (place, layout)
        if (!g_hash_table_add(reached, GSIZE_TO_POINTER(place.at / place.bytes)))
            return true;
    return false;
}

/* Whether elements may overlap: some stride is within the extent of the smaller ones. */
static bool may_reach_twice(const OrrLayout *layout)
{
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->shape[axis] < 2)
            continue;
        int64_t stride = ABS(layout->strides[axis]);
        int64_t reach = 0;
        for (size_t other = 0; other < layout->rank; other++)
            if (other != axis && layout->shape[other] > 1 && ABS(layout->strides[other]) <= stride)
                reach += ABS(layout->info.rewinds[other]);
        if (stride <= reach)
            return true;
    }
    return false;
}

static orr_status check_elements(OrrLayout *layout, OrrProblem *problem)
{
    orr_view_info *info = &layout->info;
    bool inside = measure(layout);
    info->contiguous = info->count == 0 || is_dense(layout);
    g_autofree char *fault = NULL;
    if (!inside)
        fault = g_strdup_printf("reaches outside the span; keep to its %" PRIu64 " elements",
                                info->span_bytes / info->element_bytes);
    else if (!is_countable(layout))
        fault = g_strdup("comes to 2^64 bytes or more; give smaller extents");
    else if (layout->span.writes && !info->contiguous &&
             (info->count <= ENUMERATED_ELEMENTS ? reaches_twice(layout) : may_reach_twice(layout)))
        fault = g_strdup("may write an element twice; widen the strides, or only read");
    if (!fault)
        return ORR_OK;
    g_autofree char *text = orr_layout_text(layout);
    return ORR_REFUSE(problem, ORR_LAYOUT, "%s %s", text, fault);
}

orr_status orr_layout_check(const OrrHandles *buffers, orr_buffer buffer, const orr_view *view,
                            OrrLayout *out_layout, OrrProblem *problem)
{
    ORR_TRY(orr_require_input(view, sizeof *view, "the view", problem));
    ORR_TRY(orr_require_enum(view->type, ORR_F64, "the view's type", problem));
    ORR_TRY(orr_require_list(view->shape, view->rank, "`shape`", problem));
    ORR_TRY(orr_require_list(view->strides, view->stride_count, "`strides`", problem));
    uint64_t element_bytes = orr_type_bytes(view->type);
    if (!element_bytes)
        return ORR_REFUSE(problem, ORR_INVALID, "the view has no element type; give its `type`");

    orr_binding range = view->span;
    if (!range.buffer.id)
        range.buffer = buffer;
    OrrOperand viewed;
    OrrOperand span;
    ORR_TRY(orr_operand_of_range(buffers, buffer, 0, 0, &viewed, problem));
    ORR_TRY(orr_operand_of_binding(buffers, &range, &span, problem));
    if (span.buffer != viewed.buffer)
        return ORR_REFUSE(problem, ORR_LAYOUT, "the view's span is of %s; give a span of %s",
                          orr_buffer_title(span.buffer).text, orr_buffer_title(viewed.buffer).text);
    ORR_TRY(check_span(&span, element_bytes, problem));
    if (view->rank != view->stride_count || view->rank > ORR_MAX_RANK)
        return ORR_REFUSE(problem, ORR_LAYOUT,
                          "the view has %zu extents and %zu strides; give one of each for every "
                          "axis, and at most %d axes",
                          view->rank, view->stride_count, ORR_MAX_RANK);

    *out_layout = (OrrLayout){.span = span,
                              .info = {.span_offset = span.offset,
                                       .span_bytes = span.bytes,
                                       .type = view->type,
                                       .element_bytes = element_bytes},
                              .rank = view->rank,
                              .offset = view->offset};
    for (size_t axis = 0; axis < view->rank; axis++) {
        out_layout->shape[axis] = view->shape[axis];
        out_layout->strides[axis] = view->strides[axis];
    }
    return check_elements(out_layout, problem);
}
