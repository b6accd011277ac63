/* Chains of pieces and their indexes. A piece is out of every index while it changes. */
#include "model/allocator/heap.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Pieces and segments both begin with their range. */
static int by_address(const void *a, const void *b)
{
    return COMPARE(((const OrrBlock *)a)->address, ((const OrrBlock *)b)->address);
}

/* Expandable segments may reach into each other, so equal addresses need a tie-break. */
static int by_place(const void *left, const void *right)
{
    const OrrPiece *a = left;
    const OrrPiece *b = right;
    int order = by_address(a, b);
    return order || !a->segment || !b->segment ? order : by_address(a->segment, b->segment);
}

static int by_size(const void *a, const void *b)
{
    int order = COMPARE(((const OrrBlock *)a)->bytes, ((const OrrBlock *)b)->bytes);
    return order ? order : by_place(a, b);
}

static int by_graph_then_place(const void *left, const void *right)
{
    const OrrPiece *a = left;
    const OrrPiece *b = right;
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

typedef enum {
    AT_OR_BEFORE = -1,
    AT_OR_AFTER = 1
} Side;

typedef struct {
    const void *key;
    GCompareFunc compare;
    Side side;
    const void *best;
} Search;

static int search_step(const void *item, const void *data)
{
    Search *search = (Search *)data;
    int order = search->compare(search->key, item);
    if (order * (int)search->side > 0)
        return order;
    search->best = item;
    return -(int)search->side;
}

/* GTree has no bounds before GLib 2.68, but a search that never matches passes the nearest key. */
static void *nearest(GTree *tree, GCompareFunc compare, const void *key, Side side)
{
    Search search = {key, compare, side, NULL};
    g_tree_search(tree, search_step, &search);
    return (void *)search.best;
}

void orr_heap_init(OrrHeap *heap)
{
    *heap = (OrrHeap){.bins = g_tree_new(by_owner),
                      .segments = g_tree_new(by_address),
                      .spare = g_tree_new(by_graph_then_place)};
}

static gboolean free_bin(void *key, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    OrrBin *bin = key;
    g_tree_unref(bin->free);
    g_tree_unref(bin->unmapped);
    g_free(bin);
    return FALSE;
}

static gboolean free_segment(void *key, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    OrrHeapSegment *segment = key;
    for (OrrPiece *piece = segment->first, *after = NULL; piece; piece = after) {
        after = piece->after;
        g_free(piece);
    }
    g_free(segment);
    return FALSE;
}

void orr_heap_clear(OrrHeap *heap)
{
    g_tree_foreach(heap->bins, free_bin, NULL);
    g_tree_foreach(heap->segments, free_segment, NULL);
    g_tree_unref(heap->bins);
    g_tree_unref(heap->segments);
    g_tree_unref(heap->spare);
}

OrrBin *orr_heap_bin(OrrHeap *heap, OrrBlockOwner owner, bool small)
{
    OrrBin *bin = g_tree_lookup(heap->bins, &(OrrBin){.owner = owner, .small = small});
    if (!bin) {
        bin = g_new(OrrBin, 1);
        *bin = (OrrBin){owner, small, g_tree_new(by_size), g_tree_new(by_place)};
        g_tree_insert(heap->bins, bin, bin);
    }
    return bin;
}

int64_t orr_bin_page_bytes(const OrrBin *bin)
{
    return bin->small ? ORR_SMALL_SEGMENT_BYTES : ORR_LARGE_SEGMENT_BYTES;
}

OrrBlock orr_piece_spare(const OrrPiece *piece)
{
    if (!piece->segment->expandable)
        return piece->before || piece->after ? (OrrBlock){0} : piece->block;
    int64_t base = piece->segment->range.address;
    int64_t page = orr_bin_page_bytes(piece->bin);
    int64_t first = (piece->block.address - base + page - 1) / page;
    int64_t end = (orr_block_end(piece->block) - base) / page;
    return (OrrBlock){base + first * page, MAX(end - first, 0) * page};
}

/* `sign` is 1 to enter a piece in the indexes and totals, and -1 to take it out. */
static void account(OrrHeap *heap, OrrPiece *piece, int64_t sign)
{
    GTree *trees[2] = {NULL, NULL};
    if (piece->state == ORR_PIECE_USED) {
        heap->used_bytes += sign * piece->block.bytes;
    } else if (piece->state == ORR_PIECE_UNMAPPED) {
        trees[0] = piece->bin->unmapped;
    } else {
        int64_t spare_bytes = orr_piece_spare(piece).bytes;
        trees[0] = piece->bin->free;
        trees[1] = spare_bytes ? heap->spare : NULL;
        heap->free_bytes += sign * piece->block.bytes;
        heap->spare_bytes += piece->bin->owner.graph_pool ? 0 : sign * spare_bytes;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(trees) && trees[i]; i++) {
        if (sign > 0)
            g_tree_insert(trees[i], piece, piece);
        else
            g_tree_remove(trees[i], piece);
    }
}

static bool is_vacant(const OrrHeap *heap, OrrBlock range)
{
    OrrBlock last = {.address = orr_block_end(range) - 1};
    const OrrHeapSegment *other = nearest(heap->segments, by_address, &last, AT_OR_BEFORE);
    return !other ||
           other->range.address + (other->expandable ? 1 : other->range.bytes) <= range.address;
}

OrrPiece *orr_heap_add_segment(OrrHeap *heap, OrrBin *bin, OrrBlock range, bool expandable)
{
    if (!is_vacant(heap, expandable ? (OrrBlock){range.address, 1} : range))
        return NULL;
    OrrHeapSegment *segment = g_new(OrrHeapSegment, 1);
    OrrPiece *piece = g_new(OrrPiece, 1);
    *segment = (OrrHeapSegment){range, piece, expandable};
    *piece = (OrrPiece){.block = range,
                        .bin = bin,
                        .segment = segment,
                        .state = expandable ? ORR_PIECE_UNMAPPED : ORR_PIECE_FREE};
    g_tree_insert(heap->segments, segment, segment);
    account(heap, piece, 1);
    return piece;
}

void orr_heap_remove_segment(OrrHeap *heap, OrrPiece *piece)
{
    account(heap, piece, -1);
    g_tree_remove(heap->segments, piece->segment);
    free_segment(piece->segment, NULL, NULL);
}

int64_t orr_heap_end(const OrrHeap *heap)
{
    const OrrHeapSegment *last =
        nearest(heap->segments, by_address, &(OrrBlock){.address = INT64_MAX}, AT_OR_BEFORE);
    return last ? orr_block_end(last->range) : 0;
}

/* Cuts `piece` at `address`, and returns the new piece that begins there. */
static OrrPiece *cut(OrrPiece *piece, int64_t address)
{
    OrrPiece *rest = g_new(OrrPiece, 1);
    *rest = *piece;
    rest->block = (OrrBlock){address, orr_block_end(piece->block) - address};
    rest->before = piece;
    if (rest->after)
        rest->after->before = rest;
    piece->after = rest;
    piece->block.bytes -= rest->block.bytes;
    return rest;
}

static void absorb_next(OrrPiece *piece)
{
    OrrPiece *next = piece->after;
    piece->block.bytes += next->block.bytes;
    piece->after = next->after;
    if (piece->after)
        piece->after->before = piece;
    g_free(next);
}

OrrPiece *orr_heap_change(OrrHeap *heap, OrrPiece *piece, OrrBlock range, OrrPieceState state)
{
    account(heap, piece, -1);
    if (range.address > piece->block.address) {
        piece = cut(piece, range.address);
        account(heap, piece->before, 1);
    }
    if (range.bytes < piece->block.bytes)
        account(heap, cut(piece, orr_block_end(range)), 1);
    piece->state = state;

    if (state != ORR_PIECE_USED && piece->after && piece->after->state == state) {
        account(heap, piece->after, -1);
        absorb_next(piece);
    }
    if (state != ORR_PIECE_USED && piece->before && piece->before->state == state) {
        piece = piece->before;
        account(heap, piece, -1);
        absorb_next(piece);
    }
    account(heap, piece, 1);
    return piece;
}

OrrPiece *orr_bin_free_from(const OrrBin *bin, int64_t bytes, int64_t address)
{
    return nearest(bin->free, by_size, &(OrrPiece){.block = {address, bytes}}, AT_OR_AFTER);
}

OrrPiece *orr_bin_largest_free(const OrrBin *bin)
{
    return nearest(bin->free, by_size, &(OrrPiece){.block.bytes = INT64_MAX}, AT_OR_BEFORE);
}

OrrPiece *orr_bin_unmapped_from(const OrrBin *bin, int64_t address)
{
    return nearest(bin->unmapped, by_place, &(OrrPiece){.block.address = address}, AT_OR_AFTER);
}

OrrPiece *orr_bin_last_unmapped(const OrrBin *bin)
{
    return nearest(bin->unmapped, by_place, &(OrrPiece){.block.address = INT64_MAX}, AT_OR_BEFORE);
}

OrrPiece *orr_heap_spare_at(const OrrHeap *heap, int64_t address, bool in_graph_pool)
{
    OrrPiece key = {.block.address = address, .bin = &(OrrBin){.owner.graph_pool = in_graph_pool}};
    OrrPiece *piece = nearest(heap->spare, by_graph_then_place, &key, AT_OR_BEFORE);
    return piece && (piece->bin->owner.graph_pool != 0) == in_graph_pool ? piece : NULL;
}
