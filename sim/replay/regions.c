/* Regions, in one sweep over scopes and one over each thread's calls. */
#include "sim/replay/regions.h"

static OrrId group_of(const OrrRegions *regions, OrrId thread)
{
    return regions->reach == ORR_REACH_TEAM ? orr_dag_thread(regions->dag, thread)->team
                                            : orr_threads(regions->dag->workload)[thread].process;
}

static void free_array(void *array)
{
    if (array)
        g_array_unref(array);
}

static GPtrArray *arrays_new(guint count)
{
    GPtrArray *arrays = g_ptr_array_new_with_free_func(free_array);
    g_ptr_array_set_size(arrays, (gint)count);
    return arrays;
}

/* Gives each scope its owner: its parent's, or if it is chosen, itself or the one it overlaps. */
static void sweep_scopes(OrrRegions *regions, const bool *chosen, OrrId *owners,
                         GPtrArray *span_owners)
{
    const OrrWorkload *workload = regions->dag->workload;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_SCOPE); id++) {
        const OrrScope *scope = &orr_scopes(workload)[id];
        owners[id] = owners[scope->parent];
        if (!chosen[id])
            continue;
        OrrId group = group_of(regions, scope->thread);
        if (!regions->spans->pdata[group]) {
            regions->spans->pdata[group] = g_array_new(FALSE, FALSE, sizeof(OrrSpan));
            span_owners->pdata[group] = g_array_new(FALSE, FALSE, sizeof(OrrId));
        }
        GArray *spans = regions->spans->pdata[group];
        GArray *numbers = span_owners->pdata[group];
        OrrSpan span = orr_dag_scope_span(regions->dag, id);
        OrrSpan *last = spans->len ? &g_array_index(spans, OrrSpan, spans->len - 1) : NULL;
        if (last && (owners[id] || span.start_ns < last->end_ns)) {
            last->end_ns = MAX(last->end_ns, span.end_ns);
            owners[id] = g_array_index(numbers, OrrId, numbers->len - 1);
        } else {
            owners[id] = g_array_append_val(regions->scopes, id)->len;
            g_array_append_val(spans, span);
            g_array_append_val(numbers, owners[id]);
        }
    }
}

/* The index of the first span from `low` on that ends after `at_ns`. It is mostly `low` itself, but
 * a thread with few calls must not pay for every span. */
static guint find_span(const GArray *spans, guint low, OrrTime at_ns)
{
    for (guint high = spans->len, probe = low; low < high; probe = low + (high - low) / 2) {
        if (g_array_index(spans, OrrSpan, probe).end_ns <= at_ns)
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

static OrrId thread_of(const OrrRegions *regions, OrrId owner)
{
    return orr_scopes(regions->dag->workload)[g_array_index(regions->scopes, OrrId, owner - 1)]
        .thread;
}

static void sweep_calls(OrrRegions *regions, OrrId thread, const OrrId *scope_owners,
                        const GArray *span_owners)
{
    const OrrDag *dag = regions->dag;
    const GArray *spans = orr_regions_spans(regions, thread);
    guint at = 0;
    for (OrrId id = orr_dag_thread(dag, thread)->first_call; spans && id;
         id = orr_dag_call(dag, id)->next) {
        OrrTime start_ns = orr_dag_call(dag, id)->recorded.start_ns;
        at = find_span(spans, at, start_ns);
        OrrId *owner = &regions->owners[id];
        if (at < spans->len && g_array_index(spans, OrrSpan, at).start_ns <= start_ns)
            *owner = g_array_index(span_owners, OrrId, at);
        if (!dag->workload->source.simulated)
            continue;
        /* A simulator's calls can take no time, so on a scope's own thread only nesting tells
         * inside from out. */
        OrrId nested_in = scope_owners[orr_dag_call_item(dag, id)->scope];
        if (nested_in || (*owner && thread_of(regions, *owner) == thread))
            *owner = nested_in;
    }
}

OrrRegions *orr_regions_new(const OrrDag *dag, const bool *chosen, OrrReach reach)
{
    guint groups = MAX(dag->threads->len, dag->host_shifts_ns->len);
    OrrRegions *regions = g_new(OrrRegions, 1);
    *regions = (OrrRegions){dag, reach, g_array_new(FALSE, FALSE, sizeof(OrrId)),
                            arrays_new(groups), g_new0(OrrId, dag->calls->len)};

    g_autofree OrrId *scope_owners = g_new0(OrrId, dag->workload->tables[ORR_TABLE_SCOPE]->len);
    g_autoptr(GPtrArray) span_owners = arrays_new(groups);
    sweep_scopes(regions, chosen, scope_owners, span_owners);
    for (OrrId thread = 1; thread < dag->threads->len; thread++)
        sweep_calls(regions, thread, scope_owners, span_owners->pdata[group_of(regions, thread)]);
    return regions;
}

void orr_regions_free(OrrRegions *regions)
{
    if (!regions)
        return;
    g_array_unref(regions->scopes);
    g_ptr_array_unref(regions->spans);
    g_free(regions->owners);
    g_free(regions);
}

GArray *orr_regions_spans(const OrrRegions *regions, OrrId thread)
{
    return regions->spans->pdata[group_of(regions, thread)];
}
