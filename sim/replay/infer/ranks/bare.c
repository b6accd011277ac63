/* Pools collectives by name, and goes over the pools three times: to see which clocks are right as
 * recorded, to see how the others differ, and to match. */
#include "sim/replay/infer/ranks/bare.h"

#include "sim/replay/infer/ranks/batched.h"
#include "sim/replay/infer/ranks/match.h"
#include "sim/replay/infer/ranks/offsets.h"
#include "sim/replay/infer/ranks/together.h"

#include <string.h>

/* The key of the pool that holds every send and receive. Any other is the hash of a name. */
#define SENDS (-1)

/* Each command by pool, then by rank and device. */
static OrrSortKey *sort_into_pools(const OrrDag *dag, const GArray *commands)
{
    const OrrWorkload *workload = dag->workload;
    OrrSortKey *keys = g_new(OrrSortKey, commands->len);
    OrrName name = 0;
    int64_t pool = 0;
    for (guint i = 0; i < commands->len; i++) {
        OrrId id = g_array_index(commands, OrrId, i);
        if (name != orr_commands(workload)[id].name) {
            name = orr_commands(workload)[id].name;
            pool = strstr(orr_workload_text(workload, name), "SendRecv")
                       ? SENDS
                       : (int64_t)(orr_names_hash(workload->names, name) >> 1);
        }
        int64_t rank = orr_processes(workload)[orr_match_process(dag, id)].rank;
        keys[i] = (OrrSortKey){pool, rank * ((int64_t)1 << 32) + orr_dag_device(dag, id), id};
    }
    orr_sort_keys(keys, commands->len);
    return keys;
}

static void drop_pool(void *pool)
{
    orr_pool_free(pool);
}

/* The pools that have more than one device. */
static GPtrArray *make_pools(const OrrDag *dag, const OrrClocks *clocks, const OrrSortKey *keys,
                             uint32_t count)
{
    GPtrArray *pools = g_ptr_array_new_with_free_func(drop_pool);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keys[end].major == keys[first].major)
            end++;
        if (keys[first].minor != keys[end - 1].minor)
            g_ptr_array_add(pools, orr_pool_new(dag, clocks, &keys[first], end - first,
                                                keys[first].major == SENDS));
    }
    return pools;
}

static void compare_clocks(const OrrDag *dag, OrrClocks *clocks, const GPtrArray *pools)
{
    for (guint i = 0; i < pools->len; i++) {
        orr_find_parties(pools->pdata[i], ORR_TOGETHER_NS);
        g_autoptr(GArray) partners = orr_find_batched(pools->pdata[i]);
        orr_confirm_clocks(clocks, pools->pdata[i], partners);
    }
    for (guint i = 0; i < pools->len; i++)
        orr_find_offsets(dag, clocks, pools->pdata[i]);
}

static void match_pool(OrrDag *dag, OrrPool *pool)
{
    const OrrPoolKernel *kernels = pool->kernels;
    orr_find_parties(pool, ORR_MAX_TIME);
    g_autoptr(GArray) partners = orr_find_batched(pool);
    orr_doubt_parties(pool);
    for (uint32_t i = 0; i < pool->count; i++)
        if (kernels[i].party != i)
            orr_match_add(dag, kernels[kernels[i].party].command, kernels[i].command, true);
    for (guint i = 0; i < partners->len; i++) {
        OrrPartners pair = g_array_index(partners, OrrPartners, i);
        orr_match_pair(dag, kernels[pair.one].command, kernels[pair.other].command, true);
    }
}

void orr_match_bare(OrrDag *dag, OrrClocks *clocks, const GArray *commands)
{
    g_autofree OrrSortKey *keys = sort_into_pools(dag, commands);
    g_autoptr(OrrClocks) recorded = orr_clocks_new(dag);
    GPtrArray *pools = make_pools(dag, recorded, keys, commands->len);
    compare_clocks(dag, clocks, pools);
    g_ptr_array_unref(pools);

    pools = make_pools(dag, clocks, keys, commands->len);
    for (guint i = 0; i < pools->len; i++)
        match_pool(dag, pools->pdata[i]);
    g_ptr_array_unref(pools);
}
