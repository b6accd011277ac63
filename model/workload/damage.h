/* The steps of linking that find times which cannot be true, and keep them out of every figure.
 * Device work with such a time loses its times, and so takes none. */
#pragma once

#include "model/workload/recording.h"

/* Before anything is sorted: finds events that lie hours from the rest of their process. */
void orr_recording_drop_stray_times(OrrRecording *recording);

/* Once commands have their launches and are in order: finds those that are far from their launch,
 * or too long. Returns whether any changed, so that they must be sorted again. */
bool orr_recording_drop_wild_starts(OrrRecording *recording);
bool orr_recording_drop_overruns(OrrRecording *recording);
