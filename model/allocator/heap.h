/* The bookkeeping under the caching allocator: segments as chains of pieces, and the indexes that
 * find a piece in logarithmic time. It has no policy. */
#pragma once

#include "model/allocator/caching.h"

typedef enum {
    ORR_PIECE_USED,
    ORR_PIECE_FREE,
    ORR_PIECE_UNMAPPED, /* addresses of an expandable segment with no memory behind them */
} OrrPieceState;

/* The pieces of one owner that serve either small or large requests. */
typedef struct {
    OrrBlockOwner owner;
    bool small;
    GTree *free;     /* by size, then address */
    GTree *unmapped; /* by address */
} OrrBin;

typedef struct OrrPiece OrrPiece;
struct OrrPiece {
    OrrBlock block;
    OrrBin *bin;
    OrrPiece *before; /* its neighbours in its segment */
    OrrPiece *after;
    struct OrrHeapSegment *segment;
    OrrPieceState state;
};

typedef struct OrrHeapSegment {
    OrrBlock range;
    OrrPiece *first;
    bool expandable;
} OrrHeapSegment;

typedef struct {
    GTree *bins;
    GTree *segments; /* by address */
    GTree *spare;    /* free pieces with memory to give back: by address, graph pools' last */
    int64_t used_bytes;
    int64_t free_bytes;
    int64_t spare_bytes; /* what those outside graph pools could give back */
} OrrHeap;

void orr_heap_init(OrrHeap *heap);
void orr_heap_clear(OrrHeap *heap);

OrrBin *orr_heap_bin(OrrHeap *heap, OrrBlockOwner owner, bool small);

/* Makes a segment of one piece, which is unmapped if the segment is expandable and else free. NULL
 * if the range is not vacant. An expandable segment claims only its first address, since how far a
 * recorded one reaches is not known. */
OrrPiece *orr_heap_add_segment(OrrHeap *heap, OrrBin *bin, OrrBlock range, bool expandable);

/* `piece` is all that is left of it. */
void orr_heap_remove_segment(OrrHeap *heap, OrrPiece *piece);

/* The first address after all segments; 0 if there are none. */
int64_t orr_heap_end(const OrrHeap *heap);

/* Puts `range`, which lies in `piece`, in another state, and joins it with like neighbours unless
 * it is used. Returns the piece that now holds it; `piece` and its unused neighbours may be gone.
 */
OrrPiece *orr_heap_change(OrrHeap *heap, OrrPiece *piece, OrrBlock range, OrrPieceState state);

/* The part of a free piece that could go back to the device: all of a segment, or whole pages of an
 * expandable one. Otherwise it is empty. */
OrrBlock orr_piece_spare(const OrrPiece *piece);

int64_t orr_bin_page_bytes(const OrrBin *bin);

/* Each is NULL if there is none. */

/* The first free piece from that size and address on, and the last of all. */
OrrPiece *orr_bin_free_from(const OrrBin *bin, int64_t bytes, int64_t address);
OrrPiece *orr_bin_largest_free(const OrrBin *bin);

/* The first unmapped piece from `address` on, and the last of all. */
OrrPiece *orr_bin_unmapped_from(const OrrBin *bin, int64_t address);
OrrPiece *orr_bin_last_unmapped(const OrrBin *bin);

/* The last spare piece that begins at or before `address`, in graph pools or outside them. */
OrrPiece *orr_heap_spare_at(const OrrHeap *heap, int64_t address, bool in_graph_pool);

static inline int64_t orr_block_end(OrrBlock block)
{
    return block.address + block.bytes;
}
