/* Writes a simulated run as the PyTorch profiler would have recorded it. */
#pragma once

#include "traces/store/store.h"

typedef struct {
    const char *path; /* compressed if it ends in ".gz"; "-" is stdout */
    int32_t rank;     /* the only one to write, or ORR_NULL32 */
    bool narrowed;    /* write only what began during the rows of `step` (orr_query_narrow) */
} OrrExportOptions;

/* The file appears whole or not at all, and only ever replaces another export. `database_path` is
 * for messages. */
bool orr_export(sqlite3 *database, const char *database_path, const OrrExportOptions *options,
                GError **error);
