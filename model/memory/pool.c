/* Best-fit slices of pages, joined with their free neighbours when they are given back. */
#include "model/memory/pool.h"

#include "model/base/sort.h"

#include <inttypes.h>

#define SLICE_ALIGNMENT 32
#define FIRST_ADDRESS (UINT64_C(1) << 32)

/* Unless the description says otherwise; a small device gets smaller pages. */
#define PAGE_BYTES (2 << 20)
#define FEWEST_PAGES 64

struct OrrSlice {
    uint64_t address;
    uint64_t bytes;
    uint64_t used_bytes;
    uint64_t alignment;
    OrrSlice *previous; /* neighbours on its page */
    OrrSlice *next;
    OrrBlock *block; /* in place of a page, under the caching allocator */
    orr_pool pool;
    bool free;
};

static uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

static int compare_slices(const void *a, const void *b)
{
    const OrrSlice *left = a;
    const OrrSlice *right = b;
    if (left->bytes != right->bytes)
        return left->bytes < right->bytes ? -1 : 1;
    return (left->address > right->address) - (left->address < right->address);
}

void orr_pools_init(OrrPools *pools, const OrrDescription *description)
{
    *pools = (OrrPools){
        .description = description,
        .free_slices = {g_tree_new(compare_slices), g_tree_new(compare_slices)},
        .windows = g_array_new(FALSE, FALSE, sizeof(orr_pool)),
        .next_address = FIRST_ADDRESS,
    };
    if (description->caching)
        pools->caching = orr_caching_new(
            &(OrrCachingOptions){.capacity_bytes = (int64_t)description->memory_bytes});
}

void orr_pools_clear(OrrPools *pools)
{
    orr_pools_clean(pools);
    g_tree_unref(pools->free_slices[ORR_POOL_AUTOMATIC]);
    g_tree_unref(pools->free_slices[ORR_POOL_PERSISTENT]);
    g_array_unref(pools->windows);
    orr_caching_free(pools->caching);
}

/* `sign` is 1 or -1, here and below. */
static void count_pages(OrrPools *pools, orr_pool pool, int64_t sign, uint64_t pages,
                        uint64_t bytes)
{
    orr_pool_info *both[] = {&pools->totals[pool], &pools->totals[ORR_POOL_ALL]};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->reserved_bytes += (uint64_t)sign * bytes;
        both[i]->pages += (uint64_t)sign * pages;
        both[i]->peak_pages = MAX(both[i]->peak_pages, both[i]->pages);
    }
}

static void count_slice(OrrPools *pools, const OrrSlice *slice, int64_t sign)
{
    orr_pool_info *both[] = {&pools->totals[slice->pool], &pools->totals[ORR_POOL_ALL]};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->live += (uint64_t)sign;
        both[i]->used_bytes += (uint64_t)sign * slice->used_bytes;
        both[i]->padding_bytes += (uint64_t)sign * (slice->bytes - slice->used_bytes);
        both[i]->largest_request_bytes = MAX(both[i]->largest_request_bytes, slice->used_bytes);
    }
}

/* Copies the caching allocator's totals. It reports bytes reserved, but no number of slabs. */
static void count_cache(OrrPools *pools)
{
    uint64_t before = pools->totals[ORR_POOL_AUTOMATIC].reserved_bytes;
    uint64_t after = (uint64_t)orr_caching_use(pools->caching).reserved_bytes;
    count_pages(pools, ORR_POOL_AUTOMATIC, 1, 0, after - before);
}

static OrrSlice *new_slice(OrrSlice fields)
{
    OrrSlice *slice = g_new(OrrSlice, 1);
    *slice = fields;
    return slice;
}

static void set_free(OrrPools *pools, OrrSlice *slice, bool free)
{
    slice->free = free;
    if (free)
        g_tree_insert(pools->free_slices[slice->pool], slice, slice);
    else
        g_tree_remove(pools->free_slices[slice->pool], slice);
}

static OrrSlice *reuse(OrrPools *pools, orr_pool pool, uint64_t bytes)
{
    if (pool == ORR_POOL_DEDICATED)
        return NULL;
    OrrSlice *best = orr_tree_nearest(pools->free_slices[pool], compare_slices,
                                      &(OrrSlice){.bytes = bytes}, ORR_AT_OR_AFTER);
    if (!best || (pool == ORR_POOL_PERSISTENT && best->bytes != bytes))
        return NULL;
    set_free(pools, best, false);
    return best;
}

static OrrSlice *new_page(OrrPools *pools, orr_pool pool, uint64_t bytes)
{
    const OrrDescription *description = pools->description;
    if (pool == ORR_POOL_AUTOMATIC) {
        uint64_t usual = MIN(PAGE_BYTES, description->memory_bytes / FEWEST_PAGES);
        uint64_t page = description->page_bytes ? description->page_bytes : usual;
        bytes = MAX(bytes, round_up(page, SLICE_ALIGNMENT));
    }
    if (pools->totals[ORR_POOL_ALL].reserved_bytes + bytes > description->memory_bytes)
        orr_pools_clean(pools);
    count_pages(pools, pool, 1, 1, bytes);
    pools->next_address += bytes;
    return new_slice(
        (OrrSlice){.address = pools->next_address - bytes, .bytes = bytes, .pool = pool});
}

/* Frees all of `slice` past its first `bytes`. */
static void split(OrrPools *pools, OrrSlice *slice, uint64_t bytes)
{
    OrrSlice *rest = new_slice((OrrSlice){.address = slice->address + bytes,
                                          .bytes = slice->bytes - bytes,
                                          .previous = slice,
                                          .next = slice->next,
                                          .pool = slice->pool});
    if (rest->next)
        rest->next->previous = rest;
    slice->next = rest;
    slice->bytes = bytes;
    set_free(pools, rest, true);
}

static OrrSlice *cut(OrrPools *pools, orr_pool pool, uint64_t bytes)
{
    if (!bytes)
        return new_slice((OrrSlice){.pool = pool});
    if (pools->caching && pool == ORR_POOL_AUTOMATIC) {
        OrrBlock *block =
            orr_caching_alloc_block(pools->caching, (int64_t)bytes, (OrrBlockOwner){0});
        count_cache(pools);
        if (!block)
            return NULL;
        return new_slice((OrrSlice){
            .address = (uint64_t)block->address, .bytes = (uint64_t)block->bytes, .block = block});
    }
    OrrSlice *slice = reuse(pools, pool, bytes);
    if (!slice)
        slice = new_page(pools, pool, bytes);
    if (slice->bytes > bytes)
        split(pools, slice, bytes);
    return slice;
}

static orr_status refuse(const OrrDescription *description, uint64_t bytes, uint64_t available,
                         OrrProblem *problem)
{
    const char *remedy =
        "; free buffers, wait for the work that holds freed ones, or raise its memory_bytes";
    if (description->max_allocation_bytes && bytes > description->max_allocation_bytes)
        remedy = "; split the buffer, or raise its max_allocation_bytes";
    else if (bytes <= available)
        remedy = " but not in one piece; free buffers or raise its memory_bytes";
    return ORR_REFUSE_SIZES(problem, ORR_OOM, bytes, available,
                            "%" PRIu64 " bytes do not fit device '%s', which can give %" PRIu64
                            "%s",
                            bytes, description->id, available, remedy);
}

orr_status orr_pools_take(OrrPools *pools, uint64_t bytes, uint64_t alignment, OrrSlice **out_slice,
                          OrrProblem *problem)
{
    const OrrDescription *description = pools->description;
    uint64_t available = description->memory_bytes - pools->totals[ORR_POOL_ALL].used_bytes;
    if (description->max_allocation_bytes)
        available = MIN(available, description->max_allocation_bytes);

    OrrSlice *slice = NULL;
    if (bytes <= available) {
        GArray *windows = pools->windows;
        orr_pool pool =
            windows->len ? g_array_index(windows, orr_pool, windows->len - 1) : ORR_POOL_AUTOMATIC;
        uint64_t slack = bytes && alignment > SLICE_ALIGNMENT ? alignment - SLICE_ALIGNMENT : 0;
        slice = cut(pools, pool, round_up(bytes, SLICE_ALIGNMENT) + slack);
    }
    if (!slice)
        return refuse(description, bytes, available, problem);
    slice->used_bytes = bytes;
    slice->alignment = alignment;
    count_slice(pools, slice, 1);
    *out_slice = slice;
    return ORR_OK;
}

static void absorb_next(OrrSlice *slice)
{
    OrrSlice *next = slice->next;
    slice->bytes += next->bytes;
    slice->next = next->next;
    if (slice->next)
        slice->next->previous = slice;
    g_free(next);
}

void orr_pools_give_back(OrrPools *pools, OrrSlice *slice)
{
    count_slice(pools, slice, -1);
    if (slice->block || !slice->bytes || slice->pool == ORR_POOL_DEDICATED) {
        if (slice->block)
            orr_caching_free_block(pools->caching, slice->block);
        else if (slice->bytes)
            count_pages(pools, slice->pool, -1, 1, slice->bytes);
        g_free(slice);
        return;
    }
    if (slice->next && slice->next->free) {
        set_free(pools, slice->next, false);
        absorb_next(slice);
    }
    if (slice->previous && slice->previous->free) {
        slice = slice->previous;
        set_free(pools, slice, false);
        absorb_next(slice);
    }
    set_free(pools, slice, true);
}

static gboolean collect_page(void *key, void *value G_GNUC_UNUSED, void *pages)
{
    OrrSlice *slice = key;
    if (!slice->previous && !slice->next)
        g_ptr_array_add(pages, slice);
    return FALSE;
}

void orr_pools_clean(OrrPools *pools)
{
    g_autoptr(GPtrArray) pages = g_ptr_array_new_with_free_func(g_free);
    g_tree_foreach(pools->free_slices[ORR_POOL_AUTOMATIC], collect_page, pages);
    g_tree_foreach(pools->free_slices[ORR_POOL_PERSISTENT], collect_page, pages);
    for (guint i = 0; i < pages->len; i++) {
        OrrSlice *page = pages->pdata[i];
        set_free(pools, page, false);
        count_pages(pools, page->pool, -1, 1, page->bytes);
    }
    if (pools->caching) {
        orr_caching_empty_cache(pools->caching);
        count_cache(pools);
    }
}

int64_t orr_slice_address(const OrrSlice *slice)
{
    if (!slice->bytes)
        return ORR_NULL;
    return (int64_t)(round_up(slice->address, slice->alignment) & INT64_MAX);
}
