/* Marks are counted references. */
#include "sim/machine/mark.h"

OrrMark *orr_mark_ref(OrrMark *mark)
{
    mark->references++;
    return mark;
}

void orr_mark_unref(OrrMark *mark)
{
    if (!mark || --mark->references)
        return;
    orr_vector_clock_unref(mark->vector_clock);
    g_free(mark);
}

GPtrArray *orr_mark_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)orr_mark_unref);
}

void orr_buffer_forget_use(OrrBuffer *buffer)
{
    if (!buffer->use)
        return;
    g_ptr_array_unref(buffer->use->marks);
    orr_accesses_clear(&buffer->use->accesses);
    g_clear_pointer(&buffer->use, g_free);
}

void orr_buffer_note_use(OrrBuffer *buffer, OrrMark *mark)
{
    if (!buffer->use) {
        buffer->use = g_new0(struct OrrBufferUse, 1);
        buffer->use->marks = orr_mark_list_new();
    }
    GPtrArray *marks = buffer->use->marks;
    orr_mark_ref(mark);
    guint low = 0;
    for (guint high = marks->len; low < high;) {
        guint middle = (low + high) / 2;
        OrrMark **other = (OrrMark **)&marks->pdata[middle];
        if ((*other)->stream == mark->stream) {
            orr_mark_unref(*other);
            *other = mark;
            return;
        }
        if ((*other)->stream->number < mark->stream->number)
            low = middle + 1;
        else
            high = middle;
    }
    g_ptr_array_insert(marks, (gint)low, mark);
}
