/* The flags that say how to replay, and the replay that they ask for. */
#pragma once

#include "sim/cli/cli.h"
#include "sim/replay/result.h"

typedef struct {
    char *step;
    char *steps;
    gboolean python_frames;
    gboolean strict;

    char **scales;
    char **graphs;
    char **drop_syncs;
    gboolean pinned;
    char *timings;
    char *memory;
    char *max_split_size;

    GOptionEntry input_entries[5];  /* --step, --steps, --python-frames, --strict */
    GOptionEntry whatif_entries[8]; /* the rest */
} OrrCliFlags;

/* The entries point into `flags`, which must then stay where it is. */
void orr_cli_flags_init(OrrCliFlags *flags);
void orr_cli_flags_clear(OrrCliFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrrCliFlags, orr_cli_flags_clear)

OrrLoadOptions orr_cli_flags_load_options(const OrrCliFlags *flags);

typedef struct {
    OrrWorkload *workload;
    OrrReplay *baseline;
    OrrReplay *changed; /* NULL if no what-if changes times */
    OrrResult *result;  /* of the changed replay, if there is one */
} OrrCliRun;

/* Loads and replays the NULL-terminated `paths`, mentioning each diagnostic on stderr. */
OrrCliRun *orr_cli_run_new(const char *const *paths, const OrrCliFlags *flags, GError **error);

/* The same for a workload that is already loaded, of which it takes ownership. */
OrrCliRun *orr_cli_run_of(OrrWorkload *workload, const OrrCliFlags *flags, GError **error);

void orr_cli_run_free(OrrCliRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrCliRun, orr_cli_run_free)
