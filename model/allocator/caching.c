/* The caching allocator's policy: which block serves a request, when a block is split, how large a
 * new segment is, and what is given back when the device is full. */
#include "model/allocator/caching.h"

#include "model/allocator/heap.h"

/* Large requests below this share a segment of the usual size. */
#define SHARING_BYTES (10 * ORR_MIB)

/* The addresses that an expandable segment may grow into: more than any device has memory. */
#define EXPANDABLE_BYTES (INT64_C(1) << 44)

#define FIRST_ADDRESS (INT64_C(1) << 32)

struct OrrCaching {
    OrrCachingSettings settings; /* with no zero standing for a default */
    int64_t capacity_bytes;
    OrrHeap heap;
    int64_t retries;
    int64_t wanted_bytes;
    int64_t suggested_address;
    OrrPiece *adopted; /* the free end of the segment being adopted */
};

OrrCaching *orr_caching_new(const OrrCachingOptions *options)
{
    OrrCaching *caching = g_new0(OrrCaching, 1);
    caching->settings = options->settings;
    if (caching->settings.max_split_bytes <= 0)
        caching->settings.max_split_bytes = INT64_MAX;
    if (caching->settings.max_slack_bytes <= 0)
        caching->settings.max_slack_bytes = ORR_LARGE_SEGMENT_BYTES;
    orr_caching_set_capacity(caching, options->capacity_bytes);
    orr_heap_init(&caching->heap);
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

/* A piece at the edge of what is mapped counts with all that it could grow to. */
static int64_t potential_bytes(const OrrPiece *piece)
{
    const OrrPiece *after = piece->after;
    return piece->block.bytes +
           (after && after->state == ORR_PIECE_UNMAPPED ? after->block.bytes : 0);
}

static OrrPiece *find_cached(const OrrCaching *caching, const OrrBin *bin, int64_t bytes)
{
    OrrPiece *best = orr_bin_free_from(bin, bytes, 0);
    while (best && best->segment->expandable) {
        OrrPiece *next = orr_bin_free_from(bin, best->block.bytes, best->block.address + 1);
        if (!next || potential_bytes(next) >= potential_bytes(best))
            break;
        best = next;
    }
    if (!best)
        return NULL;
    const OrrCachingSettings *settings = &caching->settings;
    bool wasteful = bytes < settings->max_split_bytes
                        ? best->block.bytes >= settings->max_split_bytes
                        : best->block.bytes - bytes >= settings->max_slack_bytes;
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

static OrrPiece *add_segment(OrrCaching *caching, OrrBin *bin, int64_t bytes)
{
    bool expandable = caching->settings.expandable;
    OrrBlock range = {caching->suggested_address, bytes};
    OrrPiece *piece = range.address && is_valid(range)
                          ? orr_heap_add_segment(&caching->heap, bin, range, expandable)
                          : NULL;
    if (piece)
        return piece;
    range.address = MAX(orr_heap_end(&caching->heap), FIRST_ADDRESS);
    return is_valid(range) ? orr_heap_add_segment(&caching->heap, bin, range, expandable) : NULL;
}

static OrrPiece *reserve_segment(OrrCaching *caching, OrrBin *bin, int64_t bytes)
{
    int64_t segment_bytes =
        bytes < SHARING_BYTES ? orr_bin_page_bytes(bin) : round_up(bytes, ORR_SMALL_SEGMENT_BYTES);
    return device_grants(caching, segment_bytes) ? add_segment(caching, bin, segment_bytes) : NULL;
}

/* The lowest run of unused pieces that holds `bytes` and has something left to map. */
static OrrPiece *find_room(const OrrBin *bin, int64_t bytes)
{
    for (OrrPiece *gap = orr_bin_unmapped_from(bin, 0); gap;) {
        OrrPiece *first = gap->before && gap->before->state == ORR_PIECE_FREE ? gap->before : gap;
        int64_t room_bytes = 0;
        const OrrPiece *piece = first;
        for (; piece && piece->state != ORR_PIECE_USED && room_bytes < bytes; piece = piece->after)
            room_bytes += piece->block.bytes;
        if (room_bytes >= bytes)
            return first;
        gap = orr_bin_unmapped_from(bin, first->block.address + room_bytes);
    }
    return NULL;
}

static OrrPiece *map_pages(OrrCaching *caching, OrrBin *bin, int64_t bytes)
{
    OrrPiece *piece = find_room(bin, bytes);
    if (!piece && bytes <= EXPANDABLE_BYTES)
        piece = add_segment(caching, bin, EXPANDABLE_BYTES);
    while (piece && (piece->state == ORR_PIECE_UNMAPPED || piece->block.bytes < bytes)) {
        OrrPiece *gap = piece->state == ORR_PIECE_UNMAPPED ? piece : piece->after;
        int64_t missing_bytes = gap == piece ? bytes : bytes - piece->block.bytes;
        OrrBlock pages = {gap->block.address,
                          MIN(round_up(missing_bytes, orr_bin_page_bytes(bin)), gap->block.bytes)};
        piece = device_grants(caching, pages.bytes)
                    ? orr_heap_change(&caching->heap, gap, pages, ORR_PIECE_FREE)
                    : NULL;
    }
    return piece;
}

static OrrPiece *grow(OrrCaching *caching, OrrBin *bin, int64_t bytes)
{
    return caching->settings.expandable ? map_pages(caching, bin, bytes)
                                        : reserve_segment(caching, bin, bytes);
}

/* `range` is within what `piece` can spare. */
static void give_back(OrrCaching *caching, OrrPiece *piece, OrrBlock range)
{
    caching->adopted = NULL;
    if (piece->segment->expandable)
        piece = orr_heap_change(&caching->heap, piece, range, ORR_PIECE_UNMAPPED);
    if (!piece->before && !piece->after)
        orr_heap_remove_segment(&caching->heap, piece);
}

/* Gives back one oversize segment that is large enough, or else several from the largest down.
 * Returns whether that came to enough. */
static bool give_back_oversize(OrrCaching *caching, const OrrBin *bin, int64_t bytes)
{
    int64_t oversize_bytes = caching->settings.max_split_bytes;
    int64_t missing_bytes = MAX(bytes, oversize_bytes);
    OrrPiece *piece = orr_bin_free_from(bin, missing_bytes, 0);
    while (missing_bytes > 0) {
        if (!piece)
            piece = orr_bin_largest_free(bin);
        if (!piece || piece->block.bytes < oversize_bytes || piece->before || piece->after)
            return false;
        missing_bytes -= piece->block.bytes;
        give_back(caching, piece, piece->block);
        piece = NULL;
    }
    return true;
}

void orr_caching_empty_cache(OrrCaching *caching)
{
    for (OrrPiece *piece = NULL; (piece = orr_heap_spare_at(&caching->heap, INT64_MAX, false));)
        give_back(caching, piece, orr_piece_spare(piece));
}

static bool is_worth_splitting(const OrrCaching *caching, const OrrPiece *piece, int64_t bytes)
{
    int64_t rest_bytes = piece->block.bytes - bytes;
    if (piece->bin->small || caching->settings.expandable)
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
    OrrPiece *piece = find_cached(caching, bin, bytes);
    if (!piece)
        piece = grow(caching, bin, bytes);
    if (!piece && give_back_oversize(caching, bin, bytes))
        piece = grow(caching, bin, bytes);
    if (!piece && !owner.graph_pool) { /* emptying synchronizes, which a capture forbids */
        caching->retries++;
        orr_caching_empty_cache(caching);
        piece = grow(caching, bin, bytes);
    }
    if (!piece)
        return NULL;
    caching->suggested_address = 0;
    OrrBlock front = piece->block;
    if (is_worth_splitting(caching, piece, bytes))
        front.bytes = bytes;
    return &orr_heap_change(&caching->heap, piece, front, ORR_PIECE_USED)->block;
}

void orr_caching_free_block(OrrCaching *caching, OrrBlock *block)
{
    caching->adopted = NULL;
    orr_heap_change(&caching->heap, (OrrPiece *)block, *block, ORR_PIECE_FREE);
}

void orr_caching_suggest_address(OrrCaching *caching, int64_t address)
{
    if (!caching->suggested_address)
        caching->suggested_address = address;
}

void orr_caching_release(OrrCaching *caching, OrrBlock range)
{
    for (int in_graph_pool = 0; in_graph_pool <= 1; in_graph_pool++) {
        OrrPiece *piece = orr_heap_spare_at(&caching->heap, range.address, in_graph_pool);
        if (piece && contains(orr_piece_spare(piece), range))
            give_back(caching, piece, range);
    }
}

bool orr_caching_adopt_segment(OrrCaching *caching, const OrrHeldSegment *segment)
{
    OrrHeap *heap = &caching->heap;
    OrrBlock range = segment->range;
    OrrBlock reach = {range.address, EXPANDABLE_BYTES};
    caching->adopted = NULL;
    if (!is_valid(segment->expandable ? reach : range) ||
        range.bytes > ORR_MAX_MEMORY_BYTES - orr_caching_use(caching).reserved_bytes)
        return false;
    OrrBin *bin = orr_heap_bin(heap, segment->owner, segment->small);
    if (!segment->expandable) {
        caching->adopted = orr_heap_add_segment(heap, bin, range, false);
        return caching->adopted;
    }
    OrrPiece *gap = orr_bin_last_unmapped(bin);
    if (!gap)
        gap = orr_heap_add_segment(heap, bin, reach, true);
    if (gap && contains(gap->block, range))
        caching->adopted = orr_heap_change(heap, gap, range, ORR_PIECE_FREE);
    return caching->adopted;
}

OrrBlock *orr_caching_adopt_block(OrrCaching *caching, OrrBlock range)
{
    if (!caching->adopted || !contains(caching->adopted->block, range))
        return NULL;
    OrrPiece *piece = orr_heap_change(&caching->heap, caching->adopted, range, ORR_PIECE_USED);
    caching->adopted = piece->after && piece->after->state == ORR_PIECE_FREE ? piece->after : NULL;
    return &piece->block;
}
