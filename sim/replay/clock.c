/* Interpolation between the calls of each thread. */
#include "sim/replay/clock.h"

#include "sim/replay/pace.h"

typedef struct {
    guint first; /* its calls in `order` */
    guint end;
    guint cursor;
} Thread;

struct OrrClock {
    const OrrNetwork *network;
    const OrrTimeline *timeline;
    OrrId *order; /* calls, thread after thread */
    Thread *threads;
};

OrrClock *orr_clock_new(const OrrNetwork *network, const OrrTimeline *timeline)
{
    OrrClock *clock = g_new(OrrClock, 1);
    *clock = (OrrClock){network, timeline, g_new(OrrId, network->calls->len),
                        g_new0(Thread, network->threads->len)};
    guint count = 0;
    for (OrrId thread = 1; thread < network->threads->len; thread++) {
        guint first = count;
        for (OrrId id = orr_network_thread(network, thread)->first_call; id;
             id = orr_network_call(network, id)->next)
            clock->order[count++] = id;
        clock->threads[thread] = (Thread){first, count, first};
    }
    return clock;
}

void orr_clock_free(OrrClock *clock)
{
    if (!clock)
        return;
    g_free(clock->order);
    g_free(clock->threads);
    g_free(clock);
}

static bool ended_by(const OrrClock *clock, guint index, OrrTime recorded_ns)
{
    return orr_network_call(clock->network, clock->order[index])->recorded.end_ns <= recorded_ns;
}

/* The index of the thread's first call that ends after `recorded_ns`, by galloping from the last
 * answer. */
static guint find_call(const OrrClock *clock, Thread *thread, OrrTime recorded_ns)
{
    guint low = thread->cursor;
    guint high = low;
    for (guint stride = 1; low > thread->first && !ended_by(clock, low - 1, recorded_ns);
         stride *= 2)
        low -= MIN(stride, low - thread->first);
    for (guint stride = 1; high < thread->end && ended_by(clock, high, recorded_ns); stride *= 2)
        high += MIN(stride, thread->end - high);
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (ended_by(clock, middle, recorded_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return thread->cursor = low;
}

static double paced_ns(const OrrClock *clock, OrrId thread, OrrSpan span)
{
    return (double)orr_span_ns(span) * orr_pace_over(clock->network->pace, thread, span);
}

/* The place in `simulated` that `at_ns` has in `recorded`. */
static OrrTime interpolate(const OrrClock *clock, OrrId thread, OrrSpan recorded, OrrSpan simulated,
                           OrrTime at_ns)
{
    OrrSpan part = {recorded.start_ns, at_ns};
    if (!clock->network->pace && orr_span_ns(recorded) == orr_span_ns(simulated))
        return simulated.start_ns + orr_span_ns(part);
    double whole_ns = paced_ns(clock, thread, recorded);
    double share = whole_ns > 0 ? paced_ns(clock, thread, part) / whole_ns
                                : (double)orr_span_ns(part) / (double)orr_span_ns(recorded);
    return MIN(simulated.end_ns,
               simulated.start_ns + orr_time_scale(orr_span_ns(simulated), MIN(share, 1)));
}

OrrTime orr_clock_time(OrrClock *clock, OrrId thread, OrrTime recorded_ns)
{
    Thread *calls = &clock->threads[thread];
    guint index = find_call(clock, calls, recorded_ns);
    OrrId before = index > calls->first ? clock->order[index - 1] : 0;
    OrrTime from_ns = before ? orr_network_call(clock->network, before)->recorded.end_ns : 0;
    OrrTime now_ns = before ? orr_timeline_call(clock->timeline, before).end_ns : 0;
    if (index == calls->end) {
        OrrSpan since = {from_ns, recorded_ns};
        double factor = orr_pace_over(clock->network->pace, thread, since);
        return orr_time_after(now_ns, orr_time_scale(orr_span_ns(since), factor));
    }

    OrrSpan recorded = orr_network_call(clock->network, clock->order[index])->recorded;
    OrrSpan simulated = orr_timeline_call(clock->timeline, clock->order[index]);
    if (recorded_ns >= recorded.start_ns)
        return interpolate(clock, thread, recorded, simulated, recorded_ns);
    return interpolate(clock, thread, (OrrSpan){from_ns, recorded.start_ns},
                       (OrrSpan){now_ns, simulated.start_ns}, recorded_ns);
}

static OrrSpan map_span(OrrClock *clock, OrrId thread, OrrSpan recorded)
{
    OrrTime start_ns = orr_clock_time(clock, thread, recorded.start_ns);
    OrrTime end_ns = orr_clock_time(clock, thread, recorded.end_ns);
    return (OrrSpan){start_ns, MAX(start_ns, end_ns)};
}

OrrSpan orr_clock_scope(OrrClock *clock, OrrId scope)
{
    return map_span(clock, orr_scopes(clock->network->workload)[scope].thread,
                    orr_network_scope_span(clock->network, scope));
}

OrrSpan orr_clock_call(OrrClock *clock, OrrId call)
{
    const OrrNetCall *node = orr_network_call(clock->network, call);
    if (node->removed)
        return ORR_NO_SPAN;
    if (node->passive)
        return map_span(clock, orr_network_call_item(clock->network, call)->thread, node->recorded);
    return orr_timeline_call(clock->timeline, call);
}
