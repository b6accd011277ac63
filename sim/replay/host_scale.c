/* Piecewise constant factors, with running sums so that a mean takes two lookups. */
#include "sim/replay/host_scale.h"

typedef struct {
    OrrTime from_ns;
    double factor;
    double scaled_before_ns;
} Piece;

typedef struct {
    GArray *pieces; /* NULL, or with a first piece from 0 */
    guint cursor;
} Thread;

/* It holds a reference to each of its arrays. */
typedef struct {
    GArray *before;
    GArray *spans;
    double factor;
    GArray *after;
} Scaling;

struct OrrHostScale {
    Thread *threads;
    OrrId thread_count;
    Scaling latest;
};

static void scaling_clear(Scaling *scaling)
{
    g_clear_pointer(&scaling->before, g_array_unref);
    g_clear_pointer(&scaling->spans, g_array_unref);
    g_clear_pointer(&scaling->after, g_array_unref);
}

OrrHostScale *orr_host_scale_new(OrrId thread_count)
{
    OrrHostScale *host_scale = g_new(OrrHostScale, 1);
    *host_scale =
        (OrrHostScale){.threads = g_new0(Thread, thread_count + 1), .thread_count = thread_count};
    return host_scale;
}

void orr_host_scale_free(OrrHostScale *host_scale)
{
    if (!host_scale)
        return;
    for (OrrId id = 0; id <= host_scale->thread_count; id++)
        g_clear_pointer(&host_scale->threads[id].pieces, g_array_unref);
    scaling_clear(&host_scale->latest);
    g_free(host_scale->threads);
    g_free(host_scale);
}

static double scaled_until(const Piece *piece, OrrTime at_ns)
{
    return piece->scaled_before_ns + (double)(at_ns - piece->from_ns) * piece->factor;
}

static void append_piece(GArray *pieces, OrrTime from_ns, double factor)
{
    Piece piece = {from_ns, MIN(factor, (double)ORR_MAX_TIME), 0};
    if (pieces->len > 0) {
        const Piece *last = &g_array_index(pieces, Piece, pieces->len - 1);
        if (last->factor == piece.factor)
            return;
        piece.scaled_before_ns = scaled_until(last, from_ns);
    }
    g_array_append_val(pieces, piece);
}

static GArray *scaled(const GArray *before, const OrrSpan *spans, size_t count, double factor)
{
    const Piece *old = before ? &g_array_index(before, Piece, 0) : &(const Piece){0, 1, 0};
    const Piece *old_last = old + (before ? before->len - 1 : 0);
    GArray *after = g_array_new(FALSE, FALSE, sizeof(Piece));

    /* Walks the instants at which the old factor changes, or a span starts or ends. */
    size_t next = 0;
    for (OrrTime at_ns = 0; at_ns < INT64_MAX;) {
        while (old < old_last && old[1].from_ns <= at_ns)
            old++;
        while (next < count && spans[next].end_ns <= at_ns)
            next++;
        bool inside = next < count && spans[next].start_ns <= at_ns;
        append_piece(after, at_ns, inside ? old->factor * factor : old->factor);

        at_ns = old < old_last ? old[1].from_ns : INT64_MAX;
        if (next < count)
            at_ns = MIN(at_ns, inside ? spans[next].end_ns : spans[next].start_ns);
    }
    return after;
}

void orr_host_scale_multiply(OrrHostScale *host_scale, OrrId thread, GArray *spans, double factor)
{
    g_autoptr(GArray) before = host_scale->threads[thread].pieces;
    Scaling *latest = &host_scale->latest;
    if (latest->before != before || latest->spans != spans || latest->factor != factor) {
        scaling_clear(latest);
        GArray *after = scaled(before, (const void *)spans->data, spans->len, factor);
        *latest = (Scaling){g_steal_pointer(&before), g_array_ref(spans), factor, after};
    }
    host_scale->threads[thread] = (Thread){g_array_ref(latest->after), 0};
}

static const Piece *piece_at(Thread *thread, OrrTime at_ns)
{
    const Piece *pieces = &g_array_index(thread->pieces, Piece, 0);
    guint count = thread->pieces->len;
    guint low = pieces[thread->cursor].from_ns <= at_ns ? thread->cursor : 0;
    if (low + 1 == count || pieces[low + 1].from_ns > at_ns)
        return &pieces[thread->cursor = low];
    guint high = low + 2 < count && pieces[low + 2].from_ns > at_ns ? low + 2 : count;
    while (low + 1 < high) {
        guint middle = low + (high - low) / 2;
        if (pieces[middle].from_ns <= at_ns)
            low = middle;
        else
            high = middle;
    }
    thread->cursor = low;
    return &pieces[low];
}

double orr_host_scale_over(OrrHostScale *host_scale, OrrId thread, OrrSpan span)
{
    if (!host_scale || !host_scale->threads[thread].pieces)
        return 1;
    const Piece *first = piece_at(&host_scale->threads[thread], span.start_ns);
    if (host_scale->threads[thread].cursor + 1 == host_scale->threads[thread].pieces->len ||
        first[1].from_ns >= span.end_ns)
        return first->factor;
    const Piece *last = piece_at(&host_scale->threads[thread], span.end_ns - 1);
    double scaled_ns = scaled_until(last, span.end_ns) - scaled_until(first, span.start_ns);
    return MAX(0, scaled_ns) / (double)orr_span_ns(span);
}
