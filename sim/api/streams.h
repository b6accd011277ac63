/* Whether a stream takes work, and its recovery. */
#pragma once

#include "sim/api/call.h"

/* CONTRACT if it takes no more work (G7, G8). */
orr_status orr_sim_check_open(orr_sim *sim, const OrrLiveStream *stream);

orr_status orr_sim_recover(orr_sim *sim, OrrLiveStream *stream);
