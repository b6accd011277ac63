/* Covers, in one sweep over scopes and one over each thread's calls. */
#include "sim/replay/cover.h"

static OrrId group_of(const OrrCover *cover, OrrId thread)
{
    return cover->reach == ORR_REACH_TEAM ? orr_network_thread(cover->network, thread)->team
                                          : orr_threads(cover->network->workload)[thread].process;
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
static void sweep_scopes(OrrCover *cover, const bool *chosen, OrrId *owners, GPtrArray *span_owners)
{
    const OrrWorkload *workload = cover->network->workload;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_SCOPE); id++) {
        const OrrScope *scope = &orr_scopes(workload)[id];
        owners[id] = owners[scope->parent];
        if (!chosen[id])
            continue;
        OrrId group = group_of(cover, scope->thread);
        if (!cover->spans->pdata[group]) {
            cover->spans->pdata[group] = g_array_new(FALSE, FALSE, sizeof(OrrSpan));
            span_owners->pdata[group] = g_array_new(FALSE, FALSE, sizeof(OrrId));
        }
        GArray *spans = cover->spans->pdata[group];
        GArray *numbers = span_owners->pdata[group];
        OrrSpan span = orr_network_scope_span(cover->network, id);
        OrrSpan *last = spans->len ? &g_array_index(spans, OrrSpan, spans->len - 1) : NULL;
        if (last && (owners[id] || span.start_ns < last->end_ns)) {
            last->end_ns = MAX(last->end_ns, span.end_ns);
            owners[id] = g_array_index(numbers, OrrId, numbers->len - 1);
        } else {
            owners[id] = g_array_append_val(cover->scopes, id)->len;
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

static void sweep_calls(OrrCover *cover, OrrId thread, const OrrId *scope_owners,
                        const GArray *span_owners)
{
    const OrrNetwork *network = cover->network;
    const GArray *spans = orr_cover_spans(cover, thread);
    guint at = 0;
    for (OrrId id = orr_network_thread(network, thread)->first_call; spans && id;
         id = orr_network_call(network, id)->next) {
        /* A simulator's calls can take no time, so there only nesting tells inside from out. */
        if (network->workload->source.simulated) {
            cover->owners[id] = scope_owners[orr_network_call_item(network, id)->scope];
            continue;
        }
        OrrTime start_ns = orr_network_call(network, id)->recorded.start_ns;
        at = find_span(spans, at, start_ns);
        if (at < spans->len && g_array_index(spans, OrrSpan, at).start_ns <= start_ns)
            cover->owners[id] = g_array_index(span_owners, OrrId, at);
    }
}

OrrCover *orr_cover_new(const OrrNetwork *network, const bool *chosen, OrrReach reach)
{
    guint groups = MAX(network->threads->len, network->host_shifts_ns->len);
    OrrCover *cover = g_new(OrrCover, 1);
    *cover = (OrrCover){network, reach, g_array_new(FALSE, FALSE, sizeof(OrrId)),
                        arrays_new(groups), g_new0(OrrId, network->calls->len)};

    g_autofree OrrId *scope_owners = g_new0(OrrId, network->workload->tables[ORR_TABLE_SCOPE]->len);
    g_autoptr(GPtrArray) span_owners = arrays_new(groups);
    sweep_scopes(cover, chosen, scope_owners, span_owners);
    for (OrrId thread = 1; thread < network->threads->len; thread++)
        sweep_calls(cover, thread, scope_owners, span_owners->pdata[group_of(cover, thread)]);
    return cover;
}

void orr_cover_free(OrrCover *cover)
{
    if (!cover)
        return;
    g_array_unref(cover->scopes);
    g_ptr_array_unref(cover->spans);
    g_free(cover->owners);
    g_free(cover);
}

GArray *orr_cover_spans(const OrrCover *cover, OrrId thread)
{
    return cover->spans->pdata[group_of(cover, thread)];
}
