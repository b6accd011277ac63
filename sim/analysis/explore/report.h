/* An exploration, and the commands that repeat its trials, as text. */
#pragma once

#include "sim/analysis/explore/explore.h"

/* The report, for a terminal. The caller frees it. */
char *orr_exploration_text(const OrrExploration *exploration);

/* NULL-terminated words as a shell would take them, each after a blank. The caller frees it. */
char *orr_shell_words(const char *const *words);
