/* Chains of blocks and their indexes. A block is out of every index while it changes. */
#include "model/allocator/heap.h"

#include "model/base/sort.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Blocks and slabs both begin with their range. */
static int by_address(const void *a, const void *b)
{
    return COMPARE(((const OrrBlock *)a)->address, ((const OrrBlock *)b)->address);
}

/* Expandable slabs may reach into each other, so equal addresses need a tie-break. */
static int by_place(const void *left, const void *right)
{
    const OrrHeapBlock *a = left;
    const OrrHeapBlock *b = right;
    int order = by_address(a, b);
    return order || !a->slab || !b->slab ? order : by_address(a->slab, b->slab);
}

static int by_size(const void *left, const void *right)
{
    const OrrHeapBlock *a = left;
    const OrrHeapBlock *b = right;
    if (a->range.bytes != b->range.bytes)
        return a->range.bytes < b->range.bytes ? -1 : 1;
    return a->age != b->age ? COMPARE(a->age, b->age) : by_place(a, b);
}

static int by_graph_then_place(const void *left, const void *right)
{
    const OrrHeapBlock *a = left;
    const OrrHeapBlock *b = right;
    int order = COMPARE(a->bin->owner.graph_pool != 0, b->bin->owner.graph_pool != 0);
    return order ? order : by_place(a, b);
}

static int by_owner(const void *left, const void *right)
{
    const OrrBin *a = left;
    const OrrBin *b = right;
    int order = COMPARE(a->owner.stream, b->owner.stream);
    if (!order)
        order = COMPARE(a->owner.graph_pool, b->owner.graph_pool);
    return order ? order : COMPARE(a->small, b->small);
}

void orr_heap_init(OrrHeap *heap, int64_t large_slab_bytes)
{
    *heap = (OrrHeap){.bins = g_tree_new(by_owner),
                      .slabs = g_tree_new(by_address),
                      .spare = g_tree_new(by_graph_then_place),
                      .large_slab_bytes = large_slab_bytes};
}

static gboolean free_bin(void *key, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    OrrBin *bin = key;
    g_tree_unref(bin->free);
    g_tree_unref(bin->unmapped);
    g_free(bin);
    return FALSE;
}

static gboolean free_slab(void *key, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    OrrHeapSlab *slab = key;
    for (OrrHeapBlock *block = slab->first, *after = NULL; block; block = after) {
        after = block->after;
        g_free(block);
    }
    g_free(slab);
    return FALSE;
}

void orr_heap_clear(OrrHeap *heap)
{
    g_tree_foreach(heap->bins, free_bin, NULL);
    g_tree_foreach(heap->slabs, free_slab, NULL);
    g_tree_unref(heap->bins);
    g_tree_unref(heap->slabs);
    g_tree_unref(heap->spare);
}

OrrBin *orr_heap_bin(OrrHeap *heap, OrrBlockOwner owner, bool small)
{
    OrrBin *bin = g_tree_lookup(heap->bins, &(OrrBin){.owner = owner, .small = small});
    if (!bin) {
        bin = g_new(OrrBin, 1);
        *bin = (OrrBin){owner, small, small ? ORR_SMALL_SLAB_BYTES : heap->large_slab_bytes,
                        g_tree_new(by_size), g_tree_new(by_place)};
        g_tree_insert(heap->bins, bin, bin);
    }
    return bin;
}

OrrBlock orr_heap_block_spare(const OrrHeapBlock *block)
{
    if (!block->slab->expandable)
        return block->before || block->after ? (OrrBlock){0} : block->range;
    int64_t base = block->slab->range.address;
    int64_t page = block->bin->page_bytes;
    int64_t first = (block->range.address - base + page - 1) / page;
    int64_t end = (orr_block_end(block->range) - base) / page;
    return (OrrBlock){base + first * page, MAX(end - first, 0) * page};
}

/* `sign` is 1 to enter a block in the indexes and totals, and -1 to take it out. */
static void account(OrrHeap *heap, OrrHeapBlock *block, int64_t sign)
{
    GTree *trees[2] = {NULL, NULL};
    if (block->state == ORR_BLOCK_USED) {
        heap->used_bytes += sign * block->range.bytes;
    } else if (block->state == ORR_BLOCK_UNMAPPED) {
        trees[0] = block->bin->unmapped;
    } else {
        int64_t spare_bytes = orr_heap_block_spare(block).bytes;
        trees[0] = block->bin->free;
        trees[1] = spare_bytes ? heap->spare : NULL;
        heap->free_bytes += sign * block->range.bytes;
        heap->spare_bytes += block->bin->owner.graph_pool ? 0 : sign * spare_bytes;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(trees) && trees[i]; i++) {
        if (sign > 0)
            g_tree_insert(trees[i], block, block);
        else
            g_tree_remove(trees[i], block);
    }
}

OrrHeapSlab *orr_heap_slab_at(const OrrHeap *heap, int64_t address)
{
    return orr_tree_nearest(heap->slabs, by_address, &(OrrBlock){.address = address},
                            ORR_AT_OR_BEFORE);
}

static bool is_vacant(const OrrHeap *heap, OrrBlock range)
{
    const OrrHeapSlab *other = orr_heap_slab_at(heap, orr_block_end(range) - 1);
    return !other ||
           other->range.address + (other->expandable ? 1 : other->range.bytes) <= range.address;
}

OrrHeapBlock *orr_heap_add_slab(OrrHeap *heap, OrrBin *bin, OrrBlock range, bool expandable,
                                uint32_t age)
{
    if (!is_vacant(heap, expandable ? (OrrBlock){range.address, 1} : range))
        return NULL;
    OrrHeapSlab *slab = g_new(OrrHeapSlab, 1);
    OrrHeapBlock *block = g_new(OrrHeapBlock, 1);
    *slab = (OrrHeapSlab){range, block, .expandable = expandable};
    *block = (OrrHeapBlock){.range = range,
                            .bin = bin,
                            .slab = slab,
                            .state = expandable ? ORR_BLOCK_UNMAPPED : ORR_BLOCK_FREE,
                            .age = age};
    g_tree_insert(heap->slabs, slab, slab);
    account(heap, block, 1);
    return block;
}

void orr_heap_remove_slab(OrrHeap *heap, OrrHeapBlock *block)
{
    account(heap, block, -1);
    g_tree_remove(heap->slabs, block->slab);
    free_slab(block->slab, NULL, NULL);
}

int64_t orr_heap_end(const OrrHeap *heap)
{
    const OrrHeapSlab *last = orr_heap_slab_at(heap, INT64_MAX);
    return last ? orr_block_end(last->range) : 0;
}

/* Cuts `block` at `address`, and returns the new block that begins there. */
static OrrHeapBlock *cut(OrrHeapBlock *block, int64_t address)
{
    OrrHeapBlock *rest = g_new(OrrHeapBlock, 1);
    *rest = *block;
    rest->range = (OrrBlock){address, orr_block_end(block->range) - address};
    rest->before = block;
    if (rest->after)
        rest->after->before = rest;
    block->after = rest;
    block->range.bytes -= rest->range.bytes;
    return rest;
}

static void absorb_next(OrrHeapBlock *block)
{
    OrrHeapBlock *next = block->after;
    block->range.bytes += next->range.bytes;
    block->after = next->after;
    if (block->after)
        block->after->before = block;
    g_free(next);
}

OrrHeapBlock *orr_heap_change(OrrHeap *heap, OrrHeapBlock *block, OrrBlock range,
                              OrrHeapBlockState state)
{
    account(heap, block, -1);
    if (range.address > block->range.address) {
        block = cut(block, range.address);
        account(heap, block->before, 1);
    }
    if (range.bytes < block->range.bytes)
        account(heap, cut(block, orr_block_end(range)), 1);
    block->state = state;

    if (state != ORR_BLOCK_USED && block->after && block->after->state == state) {
        account(heap, block->after, -1);
        absorb_next(block);
    }
    if (state != ORR_BLOCK_USED && block->before && block->before->state == state) {
        block = block->before;
        account(heap, block, -1);
        absorb_next(block);
    }
    account(heap, block, 1);
    return block;
}

OrrHeapBlock *orr_bin_free_from(const OrrBin *bin, int64_t bytes)
{
    return orr_tree_nearest(bin->free, by_size, &(OrrHeapBlock){.range.bytes = bytes},
                            ORR_AT_OR_AFTER);
}

OrrHeapBlock *orr_bin_next_free(const OrrHeapBlock *block)
{
    OrrHeapBlock key = {.range = {block->range.address + 1, block->range.bytes}, .age = block->age};
    return orr_tree_nearest(block->bin->free, by_size, &key, ORR_AT_OR_AFTER);
}

OrrHeapBlock *orr_bin_largest_free(const OrrBin *bin)
{
    return orr_tree_nearest(bin->free, by_size, &(OrrHeapBlock){.range.bytes = INT64_MAX},
                            ORR_AT_OR_BEFORE);
}

OrrHeapBlock *orr_bin_unmapped_from(const OrrBin *bin, int64_t address)
{
    return orr_tree_nearest(bin->unmapped, by_place, &(OrrHeapBlock){.range.address = address},
                            ORR_AT_OR_AFTER);
}

OrrHeapBlock *orr_bin_last_unmapped(const OrrBin *bin)
{
    return orr_tree_nearest(bin->unmapped, by_place, &(OrrHeapBlock){.range.address = INT64_MAX},
                            ORR_AT_OR_BEFORE);
}

OrrHeapBlock *orr_heap_spare_at(const OrrHeap *heap, int64_t address, bool in_graph_pool)
{
    OrrHeapBlock key = {.range.address = address,
                        .bin = &(OrrBin){.owner.graph_pool = in_graph_pool}};
    OrrHeapBlock *block =
        orr_tree_nearest(heap->spare, by_graph_then_place, &key, ORR_AT_OR_BEFORE);
    return block && (block->bin->owner.graph_pool != 0) == in_graph_pool ? block : NULL;
}
