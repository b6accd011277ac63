/* Lists a folder of recordings. */
#pragma once

#include "model/base/base.h"

/* The paths of its regular files that are not hidden, with "rank2" before "rank10". */
GPtrArray *orr_folder_list(const char *folder, GError **error);
