/* The caching allocator's data: each slab is a linked list of blocks, which trees index. */
#pragma once

#include "model/allocator/caching.h"

typedef enum {
    ORR_BLOCK_USED,
    ORR_BLOCK_FREE,
    ORR_BLOCK_UNMAPPED, /* addresses of an expandable slab with no memory behind them */
} OrrHeapBlockState;

/* The blocks of one owner that serve either small or large requests. */
typedef struct {
    OrrBlockOwner owner;
    bool small;
    int64_t page_bytes; /* of its usual slab, or of a page of an expandable one */
    GTree *free;        /* by size, then age, then address */
    GTree *unmapped;    /* by address */
} OrrBin;

typedef struct OrrHeapBlock OrrHeapBlock;
struct OrrHeapBlock {
    OrrBlock range;
    OrrBin *bin;
    OrrHeapBlock *before; /* its neighbours in its slab */
    OrrHeapBlock *after;
    struct OrrHeapSlab *slab;
    OrrHeapBlockState state;
    uint32_t age; /* of its slab: the lower, the older. All are 0 where age does not count */
};

typedef struct OrrHeapSlab {
    OrrBlock range;
    OrrHeapBlock *first;
    bool expandable;
    bool astray; /* its blocks have differed from those of a recording that is followed */
} OrrHeapSlab;

typedef struct {
    GTree *bins;
    GTree *slabs; /* by address */
    GTree *spare; /* free blocks with memory to give back: by address, graph pools' last */
    int64_t large_slab_bytes;
    int64_t used_bytes;
    int64_t free_bytes;
    int64_t spare_bytes; /* what those outside graph pools could give back */
} OrrHeap;

void orr_heap_init(OrrHeap *heap, int64_t large_slab_bytes);
void orr_heap_clear(OrrHeap *heap);

OrrBin *orr_heap_bin(OrrHeap *heap, OrrBlockOwner owner, bool small);

/* Makes a slab of one block, free or (if expandable) unmapped. NULL if the range is not vacant. An
 * expandable slab claims only its first address, as recordings do not give its size. */
OrrHeapBlock *orr_heap_add_slab(OrrHeap *heap, OrrBin *bin, OrrBlock range, bool expandable,
                                uint32_t age);

/* Removes the slab of which `block` is the only block. */
void orr_heap_remove_slab(OrrHeap *heap, OrrHeapBlock *block);

/* The last slab that begins at or before `address`, or NULL. */
OrrHeapSlab *orr_heap_slab_at(const OrrHeap *heap, int64_t address);

/* The first address after all slabs; 0 if there are none. */
int64_t orr_heap_end(const OrrHeap *heap);

/* Splits `range` off `block`, gives it `state`, and merges it with like neighbours unless it is
 * used. Returns the block that now holds it; `block` and unused neighbours may be freed. */
OrrHeapBlock *orr_heap_change(OrrHeap *heap, OrrHeapBlock *block, OrrBlock range,
                              OrrHeapBlockState state);

/* The part of a free block that could go back to the device: all of a slab, or whole pages of an
 * expandable one. Otherwise it is empty. */
OrrBlock orr_heap_block_spare(const OrrHeapBlock *block);

/* The first free block from that size on, the one that follows `block`, and the largest. Here and
 * below, or NULL. */
OrrHeapBlock *orr_bin_free_from(const OrrBin *bin, int64_t bytes);
OrrHeapBlock *orr_bin_next_free(const OrrHeapBlock *block);
OrrHeapBlock *orr_bin_largest_free(const OrrBin *bin);

/* The first unmapped block from `address` on, and the last of all. */
OrrHeapBlock *orr_bin_unmapped_from(const OrrBin *bin, int64_t address);
OrrHeapBlock *orr_bin_last_unmapped(const OrrBin *bin);

/* The last spare block that begins at or before `address`, in graph pools or outside them. */
OrrHeapBlock *orr_heap_spare_at(const OrrHeap *heap, int64_t address, bool in_graph_pool);

static inline int64_t orr_block_end(OrrBlock block)
{
    return block.address + block.bytes;
}
