/* Files embedded at build time by embed.sh: SQL, HTML, device descriptions and samples. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* from the project's root, such as "traces/queries/kernels.sql" */
    const char *text; /* terminated */
    size_t size_bytes;
} OrrAsset;

/* Sorted by path, and ended by an entry whose path is NULL. */
extern const OrrAsset orr_assets[];

/* NULL if there is none. */
const OrrAsset *orr_asset_find(const char *path);
