/* Lays a pool out. */
#include "sim/replay/infer/ranks/pool.h"

#include "sim/replay/infer/ranks/match.h"

static void sort_windows(OrrPool *pool)
{
    pool->window_starts = g_new(OrrSortKey, pool->member_count);
    pool->window_ends = g_new(OrrSortKey, pool->member_count);
    for (uint32_t i = 0; i < pool->member_count; i++) {
        pool->window_starts[i] = (OrrSortKey){.major = pool->members[i].window.start_ns};
        pool->window_ends[i] = (OrrSortKey){.major = pool->members[i].window.end_ns};
    }
    orr_sort_keys(pool->window_starts, pool->member_count);
    orr_sort_keys(pool->window_ends, pool->member_count);
}

OrrPool *orr_pool_new(const OrrDag *dag, const OrrClocks *clocks, const OrrSortKey *keys,
                      uint32_t count, bool sends)
{
    OrrPool *pool = g_new(OrrPool, 1);
    *pool = (OrrPool){.kernels = g_new(OrrPoolKernel, count),
                      .count = count,
                      .sends = sends,
                      .by_member = g_new(uint32_t, count)};
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(OrrPoolMember));
    g_autofree OrrSortKey *ends = g_new(OrrSortKey, count);
    for (uint32_t i = 0; i < count; i++) {
        OrrSpan span = orr_clocks_span(clocks, keys[i].id);
        if (i == 0 || keys[i].minor != keys[i - 1].minor)
            g_array_append_vals(
                members,
                &(OrrPoolMember){span, orr_match_process(dag, keys[i].id), &pool->by_member[i], 0},
                1);
        ends[i] = (OrrSortKey){span.end_ns, members->len - 1, keys[i].id};
    }
    pool->member_count = members->len;
    pool->members = g_array_steal(members, NULL);

    orr_sort_keys(ends, count);
    for (uint32_t i = 0; i < count; i++) {
        OrrPoolMember *member = &pool->members[ends[i].minor];
        OrrSpan span = orr_clocks_span(clocks, ends[i].id);
        pool->kernels[i] =
            (OrrPoolKernel){span, ends[i].id, (uint32_t)ends[i].minor, member->count, i, 1, false};
        member->kernels[member->count++] = i;
        member->window = (OrrSpan){MIN(member->window.start_ns, span.start_ns), span.end_ns};
    }
    sort_windows(pool);
    return pool;
}

void orr_pool_free(OrrPool *pool)
{
    g_free(pool->kernels);
    g_free(pool->members);
    g_free(pool->by_member);
    g_free(pool->window_starts);
    g_free(pool->window_ends);
    g_free(pool);
}

uint32_t orr_pool_recording(const OrrPool *pool, OrrTime at_ns)
{
    return (uint32_t)(orr_sort_find(pool->window_starts, pool->member_count, at_ns + 1) -
                      orr_sort_find(pool->window_ends, pool->member_count, at_ns));
}

void orr_pool_eject(OrrPool *pool, const bool *leaves)
{
    g_autofree uint32_t *heirs = g_new0(uint32_t, pool->count); /* by party: its new index + 1 */
    for (uint32_t i = 0; i < pool->count; i++) {
        OrrPoolKernel *kernel = &pool->kernels[i];
        if (!leaves[i] && !heirs[kernel->party])
            heirs[kernel->party] = i + 1;
        kernel->party = leaves[i] ? i : heirs[kernel->party] - 1;
        kernel->size = 0;
        pool->kernels[kernel->party].size++;
    }
    for (uint32_t i = 0; i < pool->count; i++)
        pool->kernels[i].size = pool->kernels[pool->kernels[i].party].size;
}
