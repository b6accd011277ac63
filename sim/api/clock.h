/* The time that queries take. */
#pragma once

#include "sim/api/call.h"

/* Spends the time of a query about `mark`, which may be NULL. */
void orr_sim_poll(orr_sim *sim, const OrrLiveDevice *device, OrrMark *mark);
