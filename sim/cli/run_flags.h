/* The flags that say how to replay, which most commands share. */
#pragma once

#include "sim/scenario/experiment.h"

typedef struct {
    /* Tables for orr_cli_parse(). */
    GOptionEntry input_entries[7]; /* --step, --steps and the others that are no what-ifs */
    GOptionEntry *whatif_entries;

    OrrExperimentOptions options; /* what they mean, after orr_cli_flags_read() */

    /* Private: what was typed. */
    char *step;
    char *steps;
    char *window;
    int32_t window_position;
    char **collectives;
    gboolean python_frames;
    gboolean strict;
    struct OrrCliWhatIf *what_ifs; /* one for each of orr_what_ifs */
    OrrScenario *scenario;
} OrrCliFlags;

/* The entries point into `flags`, which must then stay where it is. */
void orr_cli_flags_init(OrrCliFlags *flags);
void orr_cli_flags_clear(OrrCliFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrrCliFlags, orr_cli_flags_clear)

/* After parsing: fills `options`, or refuses a flag's value. */
bool orr_cli_flags_read(OrrCliFlags *flags, OrrOwnWhatIfs own_what_ifs, GError **error);
