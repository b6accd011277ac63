/* Trials as people write them: "clean", "seed:7", "alloc:3", "submit:12+", "fence:1@2". */
#pragma once

#include "model/base/text.h"
#include "sim/api/board.h"

typedef struct {
    char text[64];
} OrrTrialName;

extern const char *const orr_probe_point_words[ORR_PROBE_POINTS];

OrrTrialName orr_trial_name(const OrrTrial *trial);
bool orr_trial_parse(const char *name, OrrTrial *out_trial, GError **error);

/* "allocation 3 fails". The caller frees it. */
char *orr_trial_describe(const OrrTrial *trial);
