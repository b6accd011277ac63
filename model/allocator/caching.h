/* PyTorch's caching allocator for one device. It takes segments from the device, cuts them into
 * blocks, and keeps freed blocks for later requests from the same stream. doc/memory.md has the
 * rules. Allocating and freeing take time logarithmic in the number of blocks. */
#pragma once

#include "model/allocator/settings.h"

/* No size or address exceeds this, so that their sums cannot overflow. */
#define ORR_MAX_MEMORY_BYTES (INT64_C(1) << 60)

typedef struct {
    OrrCachingSettings settings;
    int64_t capacity_bytes; /* the most it can take from the device; 0 is no limit */
    /* Gives the address of a new segment, or ORR_NULL to leave the choice to the allocator, as a
     * NULL function does. The allocator's own choices ascend, and are never used twice. */
    int64_t (*place)(void *data, int64_t bytes);
    void *data;
} OrrCachingOptions;

/* Who may reuse a block. Any numbers will do. */
typedef struct {
    uint32_t stream;
    uint32_t graph_pool; /* a captured graph's private pool; 0 is none */
} OrrBlockOwner;

/* Valid until it is freed. */
typedef struct {
    int64_t address;
    int64_t bytes; /* the request, rounded, and any rest too small to split off */
} OrrBlock;

typedef struct {
    int64_t allocated_bytes; /* in blocks that are in use */
    int64_t reserved_bytes;  /* taken from the device */
    int64_t stranded_bytes;  /* free, but sharing a segment with a block in use */
    int64_t retries;         /* times that the cache was emptied to make room */
} OrrCachingUse;

typedef struct OrrCaching OrrCaching;

OrrCaching *orr_caching_new(const OrrCachingOptions *options);

/* Frees its blocks too. */
void orr_caching_free(OrrCaching *caching);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrCaching, orr_caching_free)

/* NULL is out of memory, even after giving back all that was cached. */
OrrBlock *orr_caching_alloc_block(OrrCaching *caching, int64_t bytes, OrrBlockOwner owner);
void orr_caching_free_block(OrrCaching *caching, OrrBlock *block);

/* torch.cuda.empty_cache(): gives back every segment with no block in use, graph pools aside. */
void orr_caching_empty_cache(OrrCaching *caching);

OrrCachingUse orr_caching_use(const OrrCaching *caching);
