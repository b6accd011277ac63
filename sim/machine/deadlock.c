/* A deadlock is a chain of marks that ends in a cycle, or in a fence with no batch. */
#include "sim/machine/deadlock.h"

#include "sim/machine/flight.h"
#include "sim/machine/stream.h"

/* The batch that holds up a waiting mark's whole stream. */
static OrrFlight *first_waiting(const OrrMark *mark)
{
    return g_queue_peek_head(&mark->stream->waiting);
}

char *orr_deadlock_explain(OrrMachine *machine, const OrrMark *mark)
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
