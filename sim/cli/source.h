/* A run to read in SQL: a stored one as it is, or else the inputs replayed into memory. */
#pragma once

#include "sim/cli/whatif.h"
#include "traces/store/store.h"

typedef struct {
    sqlite3 *database; /* narrowed to --steps (orr_query_narrow) */
    const char *path;  /* of its file; NULL for a replay */

    /* What those two rest on. */
    OrrInput *input;
    OrrCliRun *run;
    OrrStore *store;
} OrrCliSource;

/* `paths` is NULL-terminated. A run database is replayed only if a flag asks for another run. */
OrrCliSource *orr_cli_source_open(const char *const *paths, const OrrCliFlags *flags,
                                  GError **error);

/* Never replays: `database` is NULL unless `path` is a run database. */
OrrCliSource *orr_cli_source_open_stored(const char *path, GError **error);

/* For such a source that has since been given a `run` with `flags`: makes `database` that run's. */
bool orr_cli_source_fill(OrrCliSource *source, const OrrCliFlags *flags, GError **error);

void orr_cli_source_free(OrrCliSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrCliSource, orr_cli_source_free)
