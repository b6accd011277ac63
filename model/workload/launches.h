/* The step of linking that checks that launches and their work pair off. */
#pragma once

#include "model/workload/recording.h"

/* Once commands have their launches and are in order. Shares out the kernels that carry one plain
 * launch's correlation, and counts the launches that have lost their work. */
void orr_recording_check_launches(OrrRecording *recording);
