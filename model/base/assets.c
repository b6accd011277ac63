/* Looks up an embedded file. */
#include "model/base/assets.h"

#include <string.h>

const OrrAsset *orr_asset_find(const char *path)
{
    for (const OrrAsset *asset = orr_assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return asset;
    return NULL;
}
