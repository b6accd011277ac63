/* Interpolation between the calls of each thread. */
#include "sim/replay/time_map.h"

#include "sim/replay/host_scale.h"

typedef struct {
    guint first; /* its calls in `order` */
    guint end;
    guint cursor;
} Thread;

struct OrrTimeMap {
    const OrrDag *dag;
    const OrrTimeline *timeline;
    OrrId *order; /* calls, thread after thread */
    Thread *threads;
};

OrrTimeMap *orr_time_map_new(const OrrDag *dag, const OrrTimeline *timeline)
{
    OrrTimeMap *time_map = g_new(OrrTimeMap, 1);
    *time_map = (OrrTimeMap){dag, timeline, g_new(OrrId, dag->calls->len),
                             g_new0(Thread, dag->threads->len)};
    guint count = 0;
    for (OrrId thread = 1; thread < dag->threads->len; thread++) {
        guint first = count;
        for (OrrId id = orr_dag_thread(dag, thread)->first_call; id;
             id = orr_dag_call(dag, id)->next)
            time_map->order[count++] = id;
        time_map->threads[thread] = (Thread){first, count, first};
    }
    return time_map;
}

void orr_time_map_free(OrrTimeMap *time_map)
{
    if (!time_map)
        return;
    g_free(time_map->order);
    g_free(time_map->threads);
    g_free(time_map);
}

static bool ended_by(const OrrTimeMap *time_map, guint index, OrrTime recorded_ns)
{
    return orr_dag_call(time_map->dag, time_map->order[index])->recorded.end_ns <= recorded_ns;
}

/* The index of the thread's first call that ends after `recorded_ns`, by galloping from the last
 * answer. */
static guint find_call(const OrrTimeMap *time_map, Thread *thread, OrrTime recorded_ns)
{
    guint low = thread->cursor;
    guint high = low;
    for (guint stride = 1; low > thread->first && !ended_by(time_map, low - 1, recorded_ns);
         stride *= 2)
        low -= MIN(stride, low - thread->first);
    for (guint stride = 1; high < thread->end && ended_by(time_map, high, recorded_ns); stride *= 2)
        high += MIN(stride, thread->end - high);
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (ended_by(time_map, middle, recorded_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return thread->cursor = low;
}

static double scaled_ns(const OrrTimeMap *time_map, OrrId thread, OrrSpan span)
{
    return (double)orr_span_ns(span) * orr_host_scale_over(time_map->dag->host_scale, thread, span);
}

/* The place in `simulated` that `at_ns` has in `recorded`. */
static OrrTime interpolate(const OrrTimeMap *time_map, OrrId thread, OrrSpan recorded,
                           OrrSpan simulated, OrrTime at_ns)
{
    OrrSpan part = {recorded.start_ns, at_ns};
    if (!time_map->dag->host_scale && orr_span_ns(recorded) == orr_span_ns(simulated))
        return simulated.start_ns + orr_span_ns(part);
    double whole_ns = scaled_ns(time_map, thread, recorded);
    double share = whole_ns > 0 ? scaled_ns(time_map, thread, part) / whole_ns
                                : (double)orr_span_ns(part) / (double)orr_span_ns(recorded);
    return MIN(simulated.end_ns,
               simulated.start_ns + orr_time_scale(orr_span_ns(simulated), MIN(share, 1)));
}

OrrTime orr_time_map_at(OrrTimeMap *time_map, OrrId thread, OrrTime recorded_ns)
{
    Thread *calls = &time_map->threads[thread];
    guint index = find_call(time_map, calls, recorded_ns);
    OrrId before = index > calls->first ? time_map->order[index - 1] : 0;
    OrrTime from_ns = before ? orr_dag_call(time_map->dag, before)->recorded.end_ns : 0;
    OrrTime now_ns = before ? orr_timeline_call(time_map->timeline, before).end_ns : 0;
    if (index == calls->end) {
        OrrSpan since = {from_ns, recorded_ns};
        double factor = orr_host_scale_over(time_map->dag->host_scale, thread, since);
        return orr_time_add(now_ns, orr_time_scale(orr_span_ns(since), factor));
    }

    OrrSpan recorded = orr_dag_call(time_map->dag, time_map->order[index])->recorded;
    OrrSpan simulated = orr_timeline_call(time_map->timeline, time_map->order[index]);
    if (recorded_ns >= recorded.start_ns)
        return interpolate(time_map, thread, recorded, simulated, recorded_ns);
    return interpolate(time_map, thread, (OrrSpan){from_ns, recorded.start_ns},
                       (OrrSpan){now_ns, simulated.start_ns}, recorded_ns);
}

static OrrSpan map_span(OrrTimeMap *time_map, OrrId thread, OrrSpan recorded)
{
    OrrTime start_ns = orr_time_map_at(time_map, thread, recorded.start_ns);
    OrrTime end_ns = orr_time_map_at(time_map, thread, recorded.end_ns);
    return (OrrSpan){start_ns, MAX(start_ns, end_ns)};
}

OrrSpan orr_time_map_scope(OrrTimeMap *time_map, OrrId scope)
{
    return map_span(time_map, orr_scopes(time_map->dag->workload)[scope].thread,
                    orr_dag_scope_span(time_map->dag, scope));
}

OrrSpan orr_time_map_call(OrrTimeMap *time_map, OrrId call)
{
    const OrrDagCall *node = orr_dag_call(time_map->dag, call);
    if (node->removed)
        return ORR_NO_SPAN;
    if (node->passive)
        return map_span(time_map, orr_dag_call_item(time_map->dag, call)->thread, node->recorded);
    return orr_timeline_call(time_map->timeline, call);
}
