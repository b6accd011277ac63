/* The settings of PyTorch's caching allocator, and their text in PYTORCH_CUDA_ALLOC_CONF. */
#pragma once

#include "model/base/base.h"

#define ORR_MIB (INT64_C(1) << 20)

/* Requests up to this size come from the small pool. */
#define ORR_SMALL_REQUEST_BYTES ORR_MIB

/* The usual slabs of the small and the large pool, and the pages of expandable ones. */
#define ORR_SMALL_SLAB_BYTES (2 * ORR_MIB)
#define ORR_LARGE_SLAB_BYTES (20 * ORR_MIB)

/* No size or address exceeds this, so that their sums cannot overflow. */
#define ORR_MAX_MEMORY_BYTES (INT64_C(1) << 60)

/* Sizes fall into classes by power of two: below 2 MiB, below 4 MiB, ..., and from 32 GiB. */
#define ORR_SIZE_CLASSES 16

/* Zero is PyTorch's default for each. */
typedef struct {
    int64_t max_split_bytes;             /* larger blocks are never split */
    int64_t max_slack_bytes;             /* what such a block may exceed its request by; 20 MiB */
    int64_t divisions[ORR_SIZE_CLASSES]; /* sizes round up to so many steps per power of two */
    bool expandable;                     /* slabs grow by pages */
} OrrCachingSettings;

/* The size of the block that a request needs. */
int64_t orr_caching_round(const OrrCachingSettings *settings, int64_t bytes);

/* As in "backend:native,max_split_size_mb:128". The caller frees it. */
char *orr_caching_settings_format(const OrrCachingSettings *settings);

/* The inverse. Passes over settings that it does not know, or that have no valid value. */
OrrCachingSettings orr_caching_settings_parse(const char *text);
