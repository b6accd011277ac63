/* The what-ifs that change a network's structure. */
#pragma once

#include "sim/replay/cover.h"

/* capture.c: replays the work launched under each of the cover's scopes as a segment. */
void orr_capture_scopes(OrrNetwork *network, const OrrCover *cover);

/* pinned.c */
void orr_pin_copies(OrrNetwork *network);

/* Drops a call's edges of one cause. */
void orr_drop_edges(OrrNetwork *network, OrrId call, OrrCause cause);
