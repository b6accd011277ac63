/* A deadlock is a chain of marks that ends in a cycle, or in a fence with no batch. */
#include "sim/machine/mark.h"

#include "sim/machine/flight.h"
#include "sim/machine/stream.h"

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

/* The batch that holds up a waiting mark's whole stream. */
static OrrFlight *first_waiting(const OrrMark *mark)
{
    return g_queue_peek_head(&mark->stream->waiting);
}

char *orr_mark_explain(OrrMachine *machine, const OrrMark *mark)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    bool reported = false;
    while (mark->stream && g_hash_table_add(met, mark->stream)) {
        OrrFlight *flight = first_waiting(mark);
        reported |= flight->deadlocked;
        flight->deadlocked = true;
        const OrrMark *obstacle = orr_flight_obstacle(flight);
        g_string_append_printf(text, "%s%s%s waits for fence %u", text->len ? ", which is on " : "",
                               orr_live_stream_title(mark->stream).text, text->len ? ", which" : "",
                               obstacle->fence);
        mark = obstacle;
    }
    if (mark->stream)
        g_string_append_printf(text,
                               ", which is on %s: a cycle. Drop one of these waits, or submit the "
                               "batch that is waited for ahead of it",
                               orr_live_stream_title(mark->stream).text);
    else if (text->len)
        g_string_append(text, ", which has no batch. Submit one with that fence");
    else
        g_string_append_printf(text, "fence %u has no batch. Submit one with it", mark->fence);

    if (g_hash_table_size(met) && !reported &&
        orr_journal_count_hazard(&machine->journal, ORR_DIAGNOSTIC_DEADLOCK))
        orr_journal_list_hazard(&machine->journal, ORR_DIAGNOSTIC_DEADLOCK, "%s", text->str);
    return g_string_free(text, FALSE);
}
