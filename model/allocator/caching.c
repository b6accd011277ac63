/* The caching allocator's policy: which block serves a request, when a block is split, how large a
 * new slab is, and what is given back when the device is full. */
#include "model/allocator/caching.h"

#include "model/allocator/heap.h"
#include "model/base/sort.h"

/* The addresses that an expandable slab may grow into: more than any device has memory. */
#define EXPANDABLE_BYTES (INT64_C(1) << 44)

#define FIRST_ADDRESS (INT64_C(1) << 32)

struct OrrCaching {
    OrrCachingSettings settings; /* with no zero standing for a default */
    int64_t capacity_bytes;
    OrrHeap heap;
    int64_t retries;
    int64_t wanted_bytes;
    int64_t suggested_address;
    OrrHeapBlock *adopted; /* the free end of the slab being adopted */
    uint32_t adopted_age;  /* the highest of any adopted slab */
    uint32_t new_slab_count;
    GArray *ties; /* NULL unless the next request follows a recording */
    int64_t followed_address;
};

OrrCaching *orr_caching_new(const OrrCachingOptions *options)
{
    OrrCaching *caching = g_new0(OrrCaching, 1);
    caching->settings = options->settings;
    if (caching->settings.max_split_bytes <= 0)
        caching->settings.max_split_bytes = INT64_MAX;
    caching->settings.large_slab_bytes = orr_large_slab_bytes(&options->settings);
    if (caching->settings.max_slack_bytes <= 0)
        caching->settings.max_slack_bytes = caching->settings.large_slab_bytes;
    orr_caching_set_capacity(caching, options->capacity_bytes);
    orr_heap_init(&caching->heap, caching->settings.large_slab_bytes);
    return caching;
}

void orr_caching_free(OrrCaching *caching)
{
    if (!caching)
        return;
    orr_heap_clear(&caching->heap);
    g_free(caching);
}

void orr_caching_set_capacity(OrrCaching *caching, int64_t capacity_bytes)
{
    caching->capacity_bytes =
        capacity_bytes > 0 ? MIN(capacity_bytes, ORR_MAX_MEMORY_BYTES) : ORR_MAX_MEMORY_BYTES;
}

OrrCachingUse orr_caching_use(const OrrCaching *caching)
{
    const OrrHeap *heap = &caching->heap;
    return (OrrCachingUse){.allocated_bytes = heap->used_bytes,
                           .reserved_bytes = heap->used_bytes + heap->free_bytes,
                           .stranded_bytes = heap->free_bytes - heap->spare_bytes,
                           .retries = caching->retries,
                           .wanted_bytes = caching->wanted_bytes};
}

static int64_t round_up(int64_t bytes, int64_t step)
{
    return (bytes + step - 1) / step * step;
}

static bool is_valid(OrrBlock range)
{
    return range.address >= 0 && range.address <= 2 * ORR_MAX_MEMORY_BYTES && range.bytes > 0 &&
           range.bytes <= ORR_MAX_MEMORY_BYTES;
}

static bool contains(OrrBlock outer, OrrBlock inner)
{
    return is_valid(inner) && inner.address >= outer.address &&
           orr_block_end(inner) <= orr_block_end(outer);
}

/* A block's size, plus the unmapped addresses after it that it could grow into. */
static int64_t potential_bytes(const OrrHeapBlock *block)
{
    const OrrHeapBlock *after = block->after;
    return block->range.bytes +
           (after && after->state == ORR_BLOCK_UNMAPPED ? after->range.bytes : 0);
}

/* Of `first` and its equals in other adopted slabs, the one at the followed address. */
static OrrHeapBlock *follow_tie(const OrrCaching *caching, OrrHeapBlock *first)
{
    GArray *ties = caching->ties;
    guint start = ties->len;
    OrrHeapBlock *winner = NULL;
    for (OrrHeapBlock *block = first;
         block && block->range.bytes == first->range.bytes && block->age <= caching->adopted_age;
         block = orr_bin_next_free(block)) {
        if (block->range.address == caching->followed_address)
            winner = block;
        else
            g_array_append_vals(ties, &(OrrSortKey){.id = block->slab->astray ? 0 : block->age}, 1);
    }
    for (guint i = start; winner && !winner->slab->astray && i < ties->len; i++) {
        OrrSortKey *tie = &g_array_index(ties, OrrSortKey, i);
        tie->major = tie->id && tie->id != winner->age ? winner->age : 0;
    }
    return winner ? winner : first;
}

/* After a miss, two slabs have free blocks that the recording lacks, and so false ties. */
static void end_following(OrrCaching *caching, const OrrHeapBlock *block)
{
    OrrHeapSlab *recorded = orr_heap_slab_at(&caching->heap, caching->followed_address);
    if (recorded && block->range.address != caching->followed_address)
        recorded->astray = block->slab->astray = true;
    caching->ties = NULL;
}

static OrrHeapBlock *find_cached(const OrrCaching *caching, const OrrBin *bin, int64_t bytes)
{
    OrrHeapBlock *best = orr_bin_free_from(bin, bytes);
    if (best && caching->ties && !best->slab->expandable)
        best = follow_tie(caching, best);
    while (best && best->slab->expandable) {
        OrrHeapBlock *next = orr_bin_next_free(best);
        if (!next || potential_bytes(next) >= potential_bytes(best))
            break;
        best = next;
    }
    if (!best)
        return NULL;
    const OrrCachingSettings *settings = &caching->settings;
    bool wasteful = bytes < settings->max_split_bytes
                        ? best->range.bytes >= settings->max_split_bytes
                        : best->range.bytes - bytes >= settings->max_slack_bytes;
    return wasteful ? NULL : best;
}

static bool device_grants(OrrCaching *caching, int64_t bytes)
{
    int64_t total_bytes = orr_caching_use(caching).reserved_bytes + bytes;
    if (total_bytes <= caching->capacity_bytes)
        return true;
    if (!caching->wanted_bytes || total_bytes < caching->wanted_bytes)
        caching->wanted_bytes = total_bytes;
    return false;
}

static OrrHeapBlock *add_slab(OrrCaching *caching, OrrBin *bin, int64_t bytes)
{
    bool expandable = caching->settings.expandable;
    uint32_t age =
        caching->settings.oldest_first ? caching->adopted_age + ++caching->new_slab_count : 0;
    OrrBlock range = {caching->suggested_address, bytes};
    OrrHeapBlock *block = range.address && is_valid(range)
                              ? orr_heap_add_slab(&caching->heap, bin, range, expandable, age)
                              : NULL;
    if (block)
        return block;
    range.address = MAX(orr_heap_end(&caching->heap), FIRST_ADDRESS);
    return is_valid(range) ? orr_heap_add_slab(&caching->heap, bin, range, expandable, age) : NULL;
}

static OrrHeapBlock *reserve_slab(OrrCaching *caching, OrrBin *bin, int64_t bytes)
{
    int64_t slab_bytes =
        bytes < ORR_SHARING_BYTES ? bin->page_bytes : round_up(bytes, ORR_SMALL_SLAB_BYTES);
    return device_grants(caching, slab_bytes) ? add_slab(caching, bin, slab_bytes) : NULL;
}

/* The lowest run of unused blocks that holds `bytes` and has something left to map. */
static OrrHeapBlock *find_room(const OrrBin *bin, int64_t bytes)
{
    for (OrrHeapBlock *gap = orr_bin_unmapped_from(bin, 0); gap;) {
        OrrHeapBlock *first =
            gap->before && gap->before->state == ORR_BLOCK_FREE ? gap->before : gap;
        int64_t room_bytes = 0;
        const OrrHeapBlock *block = first;
        for (; block && block->state != ORR_BLOCK_USED && room_bytes < bytes; block = block->after)
            room_bytes += block->range.bytes;
        if (room_bytes >= bytes)
            return first;
        gap = orr_bin_unmapped_from(bin, first->range.address + room_bytes);
    }
    return NULL;
}

static OrrHeapBlock *map_pages(OrrCaching *caching, OrrBin *bin, int64_t bytes)
{
    OrrHeapBlock *block = find_room(bin, bytes);
    if (!block && bytes <= EXPANDABLE_BYTES)
        block = add_slab(caching, bin, EXPANDABLE_BYTES);
    while (block && (block->state == ORR_BLOCK_UNMAPPED || block->range.bytes < bytes)) {
        OrrHeapBlock *gap = block->state == ORR_BLOCK_UNMAPPED ? block : block->after;
        int64_t missing_bytes = gap == block ? bytes : bytes - block->range.bytes;
        OrrBlock pages = {gap->range.address,
                          MIN(round_up(missing_bytes, bin->page_bytes), gap->range.bytes)};
        block = device_grants(caching, pages.bytes)
                    ? orr_heap_change(&caching->heap, gap, pages, ORR_BLOCK_FREE)
                    : NULL;
    }
    return block;
}

static OrrHeapBlock *grow(OrrCaching *caching, OrrBin *bin, int64_t bytes)
{
    return caching->settings.expandable ? map_pages(caching, bin, bytes)
                                        : reserve_slab(caching, bin, bytes);
}

/* `range` is within what `block` can spare. */
static void give_back(OrrCaching *caching, OrrHeapBlock *block, OrrBlock range)
{
    caching->adopted = NULL;
    if (block->slab->expandable)
        block = orr_heap_change(&caching->heap, block, range, ORR_BLOCK_UNMAPPED);
    if (!block->before && !block->after)
        orr_heap_remove_slab(&caching->heap, block);
}

/* Gives back one oversize slab that is large enough, or else several from the largest down.
 * Returns whether that came to enough. */
static bool give_back_oversize(OrrCaching *caching, const OrrBin *bin, int64_t bytes)
{
    int64_t oversize_bytes = caching->settings.max_split_bytes;
    int64_t missing_bytes = MAX(bytes, oversize_bytes);
    OrrHeapBlock *block = orr_bin_free_from(bin, missing_bytes);
    while (missing_bytes > 0) {
        if (!block)
            block = orr_bin_largest_free(bin);
        if (!block || block->range.bytes < oversize_bytes || block->before || block->after)
            return false;
        missing_bytes -= block->range.bytes;
        give_back(caching, block, block->range);
        block = NULL;
    }
    return true;
}

void orr_caching_empty_cache(OrrCaching *caching)
{
    for (OrrHeapBlock *block = NULL; (block = orr_heap_spare_at(&caching->heap, INT64_MAX, false));)
        give_back(caching, block, orr_heap_block_spare(block));
}

static bool is_worth_splitting(const OrrCaching *caching, const OrrHeapBlock *block, int64_t bytes)
{
    int64_t rest_bytes = block->range.bytes - bytes;
    if (block->bin->small || caching->settings.expandable)
        return rest_bytes >= orr_caching_round(&caching->settings, 1);
    return bytes < caching->settings.max_split_bytes && rest_bytes > ORR_SMALL_REQUEST_BYTES;
}

OrrBlock *orr_caching_alloc_block(OrrCaching *caching, int64_t bytes, OrrBlockOwner owner)
{
    if (bytes > ORR_MAX_MEMORY_BYTES)
        return NULL;
    caching->adopted = NULL;
    bytes = orr_caching_round(&caching->settings, bytes);
    OrrBin *bin = orr_heap_bin(&caching->heap, owner, bytes <= ORR_SMALL_REQUEST_BYTES);
    OrrHeapBlock *block = find_cached(caching, bin, bytes);
    if (!block)
        block = grow(caching, bin, bytes);
    if (!block && give_back_oversize(caching, bin, bytes))
        block = grow(caching, bin, bytes);
    if (!block && !owner.graph_pool) { /* emptying synchronizes, which a capture forbids */
        caching->retries++;
        orr_caching_empty_cache(caching);
        block = grow(caching, bin, bytes);
    }
    if (!block)
        return NULL;
    caching->suggested_address = 0;
    if (caching->ties)
        end_following(caching, block);
    OrrBlock front = block->range;
    if (is_worth_splitting(caching, block, bytes))
        front.bytes = bytes;
    return &orr_heap_change(&caching->heap, block, front, ORR_BLOCK_USED)->range;
}

void orr_caching_free_block(OrrCaching *caching, OrrBlock *block)
{
    caching->adopted = NULL;
    orr_heap_change(&caching->heap, (OrrHeapBlock *)block, *block, ORR_BLOCK_FREE);
}

void orr_caching_suggest_address(OrrCaching *caching, int64_t address)
{
    if (!caching->suggested_address)
        caching->suggested_address = address;
}

void orr_caching_follow(OrrCaching *caching, int64_t address, GArray *ties)
{
    caching->followed_address = address;
    caching->ties = ties;
}

void orr_caching_release(OrrCaching *caching, OrrBlock range)
{
    for (int in_graph_pool = 0; in_graph_pool <= 1; in_graph_pool++) {
        OrrHeapBlock *block = orr_heap_spare_at(&caching->heap, range.address, in_graph_pool);
        if (block && contains(orr_heap_block_spare(block), range))
            give_back(caching, block, range);
    }
}

bool orr_caching_adopt_slab(OrrCaching *caching, const OrrPoolSlab *slab, uint32_t age)
{
    OrrHeap *heap = &caching->heap;
    OrrBlock range = {slab->address, slab->bytes};
    OrrBlock reach = {range.address, EXPANDABLE_BYTES};
    caching->adopted = NULL;
    if (!is_valid(slab->expandable ? reach : range) ||
        range.bytes > ORR_MAX_MEMORY_BYTES - orr_caching_use(caching).reserved_bytes)
        return false;
    age = caching->settings.oldest_first ? age : 0;
    caching->adopted_age = MAX(caching->adopted_age, age);
    OrrBin *bin = orr_heap_bin(heap, (OrrBlockOwner){slab->stream, slab->graph_pool}, slab->small);
    if (!slab->expandable) {
        caching->adopted = orr_heap_add_slab(heap, bin, range, false, age);
        return caching->adopted;
    }
    OrrHeapBlock *gap = orr_bin_last_unmapped(bin);
    if (!gap)
        gap = orr_heap_add_slab(heap, bin, reach, true, age);
    if (gap && contains(gap->range, range))
        caching->adopted = orr_heap_change(heap, gap, range, ORR_BLOCK_FREE);
    return caching->adopted;
}

OrrBlock *orr_caching_adopt_block(OrrCaching *caching, OrrBlock range)
{
    if (!caching->adopted || !contains(caching->adopted->range, range))
        return NULL;
    OrrHeapBlock *block = orr_heap_change(&caching->heap, caching->adopted, range, ORR_BLOCK_USED);
    caching->adopted = block->after && block->after->state == ORR_BLOCK_FREE ? block->after : NULL;
    return &block->range;
}
