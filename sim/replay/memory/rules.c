/* Replays a history under each set of rules that it could have had, and keeps the best. */
#include "sim/replay/memory/rules.h"

/* A page is taken to be the common factor of all mappings, or at least this part of it. Only a
 * history with nothing but a few huge requests would need more. */
#define MOST_PAGES 64

/* Each size costs up to three passes, so these cost less than finding the smallest capacity. */
#define MOST_SIZES 8

static int64_t common_factor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* What the allocator took from the device for large requests below `limit_bytes`. */
static GArray *list_growths(const OrrMemoryHistory *history, int64_t limit_bytes)
{
    GArray *growths = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    int64_t before_bytes = ORR_NULL;
    for (size_t i = 0; i < history->event_count; i++) {
        const OrrMemoryEvent *event = orr_history_event(history, i);
        int64_t after_bytes = event->recorded_reserved_bytes;
        if (event->action == ORR_MEMORY_ALLOC && before_bytes >= 0 && after_bytes > before_bytes) {
            int64_t bytes = orr_allocations(history->workload)[event->allocation].bytes;
            bytes = orr_caching_round(&history->settings, MIN(bytes, ORR_MAX_MEMORY_BYTES));
            if (bytes > ORR_SMALL_REQUEST_BYTES && bytes < limit_bytes)
                g_array_append_vals(growths, &(OrrSortKey){.major = after_bytes - before_bytes}, 1);
        }
        if (event->action != ORR_MEMORY_RESERVE)
            before_bytes = after_bytes;
    }
    return growths;
}

static void add_held_sizes(const OrrMemoryHistory *history, int64_t most_bytes, GArray *sizes)
{
    for (size_t i = 0; i < history->held_count; i++) {
        const OrrPoolSlab *slab = &orr_history_event(history, i)->slab;
        if (!slab->small && slab->bytes > 0 && slab->bytes <= most_bytes)
            g_array_append_vals(sizes, &(OrrSortKey){.major = slab->bytes}, 1);
    }
}

/* The sizes of the slabs that requests share, the commonest first. Where none is new, the size
 * still matters to max_split_size, and any held slab could show it. */
static void list_slab_sizes(const OrrMemoryHistory *history, GArray *candidates)
{
    g_autoptr(GArray) sizes = list_growths(history, ORR_SHARING_BYTES);
    if (!sizes->len)
        add_held_sizes(history, history->settings.max_split_bytes, sizes);
    OrrSortKey *keys = (void *)sizes->data;
    orr_sort_keys(keys, sizes->len);
    size_t count = 0;
    for (size_t first = 0, end = 0; first < sizes->len; first = end) {
        while (end < sizes->len && keys[end].major == keys[first].major)
            end++;
        keys[count++] = (OrrSortKey){-(int64_t)(end - first), keys[first].major, 0};
    }
    orr_sort_keys(keys, count);
    for (size_t i = 0; i < count; i++)
        g_array_append_val(candidates, keys[i].minor);
}

/* The sizes that divide every mapping of large pages, the largest first. */
static void list_page_sizes(const OrrMemoryHistory *history, GArray *candidates)
{
    g_autoptr(GArray) sizes = list_growths(history, INT64_MAX);
    add_held_sizes(history, INT64_MAX, sizes);
    int64_t bytes = 0;
    for (guint i = 0; i < sizes->len; i++)
        bytes = common_factor(bytes, g_array_index(sizes, OrrSortKey, i).major);
    for (int64_t pages = 1; pages <= MOST_PAGES; pages++)
        if (bytes % pages == 0)
            g_array_append_vals(candidates, &(int64_t){bytes / pages}, 1);
}

/* Ages for `count` held slabs that agree with `ties`, as far as those agree with each other. Of
 * slabs that no tie orders, the higher is taken for the older, as drivers mostly work downwards. */
static uint32_t *order_by_ties(GArray *ties, size_t count)
{
    OrrSortKey *keys = (void *)ties->data;
    orr_sort_keys(keys, ties->len);
    g_autofree uint32_t *elders = g_new0(uint32_t, count + 1); /* that have no age yet */
    for (size_t i = orr_sort_find(keys, ties->len, 1); i < ties->len; i++)
        elders[keys[i].id]++;
    g_autofree OrrId *queue = g_new(OrrId, count);
    uint32_t *ages = g_new(uint32_t, count);
    size_t queued = 0;
    for (OrrId slab = (OrrId)count; slab > 0; slab--) {
        ages[slab - 1] = (uint32_t)count;
        if (!elders[slab])
            queue[queued++] = slab;
    }
    for (uint32_t next = 0; next < queued; next++) {
        OrrId slab = queue[next];
        ages[slab - 1] = next + 1;
        for (size_t i = orr_sort_find(keys, ties->len, slab);
             i < ties->len && keys[i].major == slab; i++)
            if (--elders[keys[i].id] == 0)
                queue[queued++] = keys[i].id;
    }
    return ages;
}

/* A snapshot does not give the age of a slab from before its history, but each tie that such a slab
 * wins shows that it is older than the others. */
static uint32_t *find_ages(const OrrMemoryHistory *history, int64_t miss_limit)
{
    if (!history->held_count)
        return NULL;
    g_autoptr(GArray) ties = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    orr_memory_pass(history, &(OrrMemoryPass){.miss_limit = miss_limit, .ties = ties});
    return order_by_ties(ties, history->held_count);
}

typedef struct {
    OrrMemoryHistory *best;
    int64_t miss_count;
} Search;

static void try_rules(Search *search, int64_t large_slab_bytes, bool oldest_first)
{
    if (!search->miss_count)
        return;
    OrrMemoryHistory trial = *search->best;
    trial.settings.large_slab_bytes = large_slab_bytes;
    trial.settings.oldest_first = oldest_first;
    trial.ages = NULL;
    if (oldest_first)
        trial.ages = find_ages(&trial, search->miss_count);
    int64_t miss_count =
        orr_memory_pass(&trial, &(OrrMemoryPass){.miss_limit = search->miss_count}).miss_count;
    if (miss_count >= search->miss_count) {
        g_free(trial.ages);
        return;
    }
    g_free(search->best->ages);
    *search->best = trial;
    search->miss_count = miss_count;
}

bool orr_memory_find_rules(OrrMemoryHistory *history, int64_t miss_count)
{
    Search search = {history, miss_count};
    int64_t stated_bytes = history->settings.large_slab_bytes;
    try_rules(&search, stated_bytes, true);
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (!stated_bytes && search.miss_count)
        (history->settings.expandable ? list_page_sizes : list_slab_sizes)(history, sizes);
    for (guint i = 0, tried = 0; i < sizes->len && tried < MOST_SIZES; i++) {
        int64_t bytes = g_array_index(sizes, int64_t, i);
        if (!orr_is_large_slab_size(bytes) || bytes == ORR_LARGE_SLAB_BYTES)
            continue;
        try_rules(&search, bytes, false);
        try_rules(&search, bytes, true);
        tried++;
    }
    return search.miss_count < miss_count;
}
