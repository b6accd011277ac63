/* The settings of PyTorch's caching allocator, and their text in PYTORCH_CUDA_ALLOC_CONF. */
#pragma once

#include "model/base/base.h"

#define ORR_MIB (INT64_C(1) << 20)

/* Sizes fall into classes by power of two: below 2 MiB, below 4 MiB, ..., and from 32 GiB. */
#define ORR_SIZE_CLASSES 16

/* Zero is PyTorch's default for each. */
typedef struct {
    int64_t max_split_bytes;             /* larger blocks are never split */
    int64_t max_slack_bytes;             /* what such a block may exceed its request by; 20 MiB */
    int64_t divisions[ORR_SIZE_CLASSES]; /* sizes round up to so many steps per power of two */
    bool expandable;                     /* segments grow by pages */
} OrrCachingSettings;

/* As in "backend:native,max_split_size_mb:128". The caller frees it. */
char *orr_caching_settings_format(const OrrCachingSettings *settings);

/* The inverse. False if `text` is not such a text. */
bool orr_caching_settings_parse(const char *text, OrrCachingSettings *out_settings);
