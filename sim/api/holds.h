/* The points at which a call can be held. */
#pragma once

#include "sim/api/call.h"

/* Blocks if the hold is armed (L9). CONTRACT if the simulator was shut down meanwhile. */
orr_status orr_sim_pass(orr_sim *sim, orr_hold_point point);
