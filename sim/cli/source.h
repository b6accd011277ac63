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

/* Gives a `database`. `paths` is NULL-terminated. A run database is replayed only if a flag asks
 * for another run, and keeps its what-ifs unless others are given. */
OrrCliSource *orr_cli_source_open(const char *const *paths, const OrrCliFlags *flags,
                                  GError **error);

/* Gives a `run` under the what-ifs of `flags`, and says so if that leaves out a stored run's. */
OrrCliSource *orr_cli_source_anew(const char *const *paths, const OrrCliFlags *flags,
                                  GError **error);

/* Gives a `run` as its owner last saw it: under a run database's own what-ifs, and none of `flags`.
 * `path` is any one input. */
OrrCliSource *orr_cli_source_as_stored(const char *path, const OrrCliFlags *flags, GError **error);

/* For a source from orr_cli_source_as_stored() with the same `flags`: gives its `database` too. */
bool orr_cli_source_fill(OrrCliSource *source, const OrrCliFlags *flags, GError **error);

void orr_cli_source_free(OrrCliSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrCliSource, orr_cli_source_free)
