/* PyTorch's caching allocator for one device. It reserves slabs (PyTorch calls them segments) from
 * the device, cuts them into blocks, and keeps freed blocks for later requests from the same
 * stream. doc/memory.md has the rules. Each block that a call changes costs O(log blocks). */
#pragma once

#include "model/allocator/settings.h"
#include "model/rows/memory.h"

typedef struct {
    OrrCachingSettings settings;
    int64_t capacity_bytes; /* the most it can take from the device; 0 is no limit */
} OrrCachingOptions;

/* Only requests of the same owner reuse a block. The numbers are arbitrary. */
typedef struct {
    uint32_t stream;
    uint32_t graph_pool; /* a captured graph's private pool; 0 is none */
} OrrBlockOwner;

/* Valid until it is freed. */
typedef struct {
    int64_t address;
    int64_t bytes; /* the request, rounded up, plus a remainder too small to split off */
} OrrBlock;

typedef struct {
    int64_t allocated_bytes; /* in blocks that are in use */
    int64_t reserved_bytes;  /* taken from the device */
    int64_t stranded_bytes;  /* free, but tied to a block in use or to a graph */
    int64_t retries;         /* times that the cache was emptied to make room */
    int64_t wanted_bytes;    /* the least capacity that would have changed anything; 0 if none */
} OrrCachingUse;

typedef struct OrrCaching OrrCaching;

OrrCaching *orr_caching_new(const OrrCachingOptions *options);

/* Frees its blocks too. */
void orr_caching_free(OrrCaching *caching);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrCaching, orr_caching_free)

/* NULL is out of memory, even after giving back all that was cached. */
OrrBlock *orr_caching_alloc_block(OrrCaching *caching, int64_t bytes, OrrBlockOwner owner);
void orr_caching_free_block(OrrCaching *caching, OrrBlock *block);

/* torch.cuda.empty_cache(): gives back every slab with no block in use, graph pools aside. */
void orr_caching_empty_cache(OrrCaching *caching);

OrrCachingUse orr_caching_use(const OrrCaching *caching);

/* The rest is for following a recording. */

/* 0 is no limit. What is reserved stays so. */
void orr_caching_set_capacity(OrrCaching *caching, int64_t capacity_bytes);

/* Asks that the next request's new slab, if it needs one, begin at `address` if that is vacant.
 * Only the first suggestion counts. Without one, a slab goes after all others. */
void orr_caching_suggest_address(OrrCaching *caching, int64_t address);

/* For learning the ages of adopted slabs. If equal blocks of several would serve the next request,
 * the one at `address` does. Each other adds an OrrSortKey to `ties`: `id` is the age it was
 * adopted with, and `major` is the winner's, or 0 if the tie shows nothing. */
void orr_caching_follow(OrrCaching *caching, int64_t address, GArray *ties);

/* Returns the range to the device, if it is cached and could be released. */
void orr_caching_release(OrrCaching *caching, OrrBlock range);

/* These set up a starting state, whatever the capacity: each slab, then its blocks that are in
 * use, all in order of address. They refuse, with false or NULL, what overlaps or lies outside. An
 * owner's expandable slab begins at its first range, even an empty one. Ages count from 1, the
 * oldest. */
bool orr_caching_adopt_slab(OrrCaching *caching, const OrrPoolSlab *slab, uint32_t age);
OrrBlock *orr_caching_adopt_block(OrrCaching *caching, OrrBlock range);
