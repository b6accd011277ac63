/* Waiting for a fence. */
#pragma once

#include "sim/api/call.h"

/* The caller holds `flight`. */
orr_status orr_sim_wait(orr_sim *sim, OrrFlight *flight);
