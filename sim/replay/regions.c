/* Regions, in one sweep over scopes and one over each thread's calls. */
#include "sim/replay/regions.h"

#include "model/workload/nesting.h"

/* Groups are teams, which have the id of a thread, and after those processes. */
static OrrId process_group(const OrrRegions *regions, OrrId thread)
{
    return regions->dag->threads->len + orr_threads(regions->dag->workload)[thread].process;
}

static OrrId team_group(const OrrRegions *regions, OrrId thread)
{
    return orr_dag_thread(regions->dag, thread)->team;
}

static OrrId group_of(const OrrRegions *regions, const OrrScope *scope)
{
    return regions->reach == ORR_REACH_TEAM && !scope->of_process
               ? team_group(regions, scope->thread)
               : process_group(regions, scope->thread);
}

static const OrrScope *scope_of(const OrrRegions *regions, OrrId owner)
{
    return &orr_scopes(regions->dag->workload)[g_array_index(regions->scopes, OrrId, owner - 1)];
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

/* The owner of a chosen scope: the one that it lies inside, or else itself. It then takes over from
 * an earlier one that is still open, so that a group's spans never overlap. */
static OrrId choose(OrrRegions *regions, OrrId id, OrrId parents_owner, GPtrArray *span_owners)
{
    const OrrWorkload *workload = regions->dag->workload;
    OrrId group = group_of(regions, &orr_scopes(workload)[id]);
    if (!regions->spans->pdata[group]) {
        regions->spans->pdata[group] = g_array_new(FALSE, FALSE, sizeof(OrrSpan));
        span_owners->pdata[group] = g_array_new(FALSE, FALSE, sizeof(OrrId));
    }
    GArray *spans = regions->spans->pdata[group];
    GArray *owners = span_owners->pdata[group];
    OrrSpan span = orr_dag_scope_span(regions->dag, id);
    if (spans->len) {
        OrrSpan *last = &g_array_index(spans, OrrSpan, spans->len - 1);
        bool nested = parents_owner && group_of(regions, scope_of(regions, parents_owner)) == group;
        if (nested || (span.start_ns < last->end_ns && orr_span_contains(*last, span))) {
            last->end_ns = MAX(last->end_ns, span.end_ns);
            return nested ? parents_owner : g_array_index(owners, OrrId, owners->len - 1);
        }
        /* A recorded scope with no length covers nothing: it is one that never ended. */
        if (orr_span_ns(span) == 0 && !workload->source.simulated)
            return 0;
        last->end_ns = MIN(last->end_ns, span.start_ns);
    }
    OrrId owner = g_array_append_val(regions->scopes, id)->len;
    g_array_append_val(spans, span);
    g_array_append_val(owners, owner);
    return owner;
}

/* Gives each scope its owner, which for one that is not chosen is its parent's. */
static void sweep_scopes(OrrRegions *regions, const bool *chosen, OrrId *owners,
                         GPtrArray *span_owners)
{
    const OrrWorkload *workload = regions->dag->workload;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_SCOPE); id++) {
        owners[id] = owners[orr_scopes(workload)[id].parent];
        if (chosen[id])
            owners[id] = choose(regions, id, owners[id], span_owners);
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

/* Gives the calls of a thread that start in one of a group's spans to that span's owner. */
static void sweep_calls(OrrRegions *regions, OrrId thread, OrrId group,
                        const GPtrArray *span_owners)
{
    const OrrDag *dag = regions->dag;
    const GArray *spans = regions->spans->pdata[group];
    const GArray *owners = span_owners->pdata[group];
    guint at = 0;
    for (OrrId id = orr_dag_thread(dag, thread)->first_call; spans && id;
         id = orr_dag_call(dag, id)->next) {
        OrrTime start_ns = orr_dag_call(dag, id)->recorded.start_ns;
        at = find_span(spans, at, start_ns);
        if (at < spans->len && g_array_index(spans, OrrSpan, at).start_ns <= start_ns)
            regions->owners[id] = g_array_index(owners, OrrId, at);
    }
}

/* Times cannot place every call. A simulator's can take no time, and a recording may tie one to a
 * scope that it lies just outside of, or that is on another thread. */
static bool only_nesting_tells(const OrrWorkload *workload, const OrrCall *call)
{
    const OrrScope *scope = &orr_scopes(workload)[call->scope];
    return workload->source.simulated ||
           (call->scope && !scope->of_process &&
            (scope->thread != call->thread || call->recorded.start_ns < scope->recorded.start_ns ||
             call->recorded.start_ns >= scope->recorded.end_ns));
}

static void follow_nesting(OrrRegions *regions, OrrId thread, const OrrId *scope_owners)
{
    const OrrDag *dag = regions->dag;
    for (OrrId id = orr_dag_thread(dag, thread)->first_call; id; id = orr_dag_call(dag, id)->next) {
        const OrrCall *call = orr_dag_call_item(dag, id);
        OrrId *owner = &regions->owners[id];
        OrrId nested_in = scope_owners[call->scope];
        if (nested_in != *owner && only_nesting_tells(dag->workload, call) &&
            (nested_in || scope_of(regions, *owner)->thread == thread))
            *owner = nested_in;
    }
}

OrrRegions *orr_regions_new(const OrrDag *dag, const bool *chosen, OrrReach reach)
{
    guint groups = dag->threads->len + dag->host_shifts_ns->len;
    OrrRegions *regions = g_new(OrrRegions, 1);
    *regions = (OrrRegions){dag, reach, g_array_new(FALSE, FALSE, sizeof(OrrId)),
                            arrays_new(groups), g_new0(OrrId, dag->calls->len)};

    g_autofree OrrId *scope_owners = g_new0(OrrId, dag->workload->tables[ORR_TABLE_SCOPE]->len);
    g_autoptr(GPtrArray) span_owners = arrays_new(groups);
    sweep_scopes(regions, chosen, scope_owners, span_owners);
    for (OrrId thread = 1; regions->scopes->len && thread < dag->threads->len; thread++) {
        sweep_calls(regions, thread, process_group(regions, thread), span_owners);
        sweep_calls(regions, thread, team_group(regions, thread), span_owners);
        follow_nesting(regions, thread, scope_owners);
    }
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
    GArray *teams = regions->spans->pdata[team_group(regions, thread)];
    return teams ? teams : regions->spans->pdata[process_group(regions, thread)];
}
