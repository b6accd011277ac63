/* The settings of PyTorch's caching allocator, and their text in PYTORCH_CUDA_ALLOC_CONF. */
#pragma once

#include "model/base/base.h"

#define ORR_MIB (INT64_C(1) << 20)

/* Requests up to this size come from the small pool. */
#define ORR_SMALL_REQUEST_BYTES ORR_MIB

/* The usual slabs of the small and the large pool, and the pages of expandable ones. */
#define ORR_SMALL_SLAB_BYTES (2 * ORR_MIB)
#define ORR_LARGE_SLAB_BYTES (20 * ORR_MIB)

/* Large requests below this share a slab of the usual size. */
#define ORR_SHARING_BYTES (10 * ORR_MIB)

/* No size or address exceeds this, so that their sums cannot overflow. */
#define ORR_MAX_MEMORY_BYTES (INT64_C(1) << 60)

/* Sizes fall into classes by power of two: below 2 MiB, below 4 MiB, ..., and from 32 GiB. */
#define ORR_SIZE_CLASSES 16

/* Zero is PyTorch's default for each. No setting, and so no text, gives `oldest_first`. */
typedef struct {
    int64_t max_split_bytes;             /* larger blocks are never split */
    int64_t max_slack_bytes;             /* its excess over a request; one large slab */
    int64_t divisions[ORR_SIZE_CLASSES]; /* sizes round up to so many steps per power of two */
    bool expandable;                     /* slabs grow by pages */
    bool oldest_first;        /* of equal free blocks, the oldest slab's is taken, not the lowest */
    int64_t large_slab_bytes; /* in place of ORR_LARGE_SLAB_BYTES */
} OrrCachingSettings;

/* Whether PyTorch takes this for large_segment_size_mb. */
static inline bool orr_is_large_slab_size(int64_t bytes)
{
    return bytes > ORR_SHARING_BYTES && bytes <= ORR_MAX_MEMORY_BYTES && bytes % ORR_MIB == 0;
}

static inline int64_t orr_large_slab_bytes(const OrrCachingSettings *settings)
{
    return settings->large_slab_bytes ? settings->large_slab_bytes : ORR_LARGE_SLAB_BYTES;
}

/* The size of the block that a request needs. */
int64_t orr_caching_round(const OrrCachingSettings *settings, int64_t bytes);

/* As in "backend:native,max_split_size_mb:128". The caller frees it. */
char *orr_caching_settings_format(const OrrCachingSettings *settings);

/* The inverse. Passes over settings that it does not know, or that have no valid value. */
OrrCachingSettings orr_caching_settings_parse(const char *text);
