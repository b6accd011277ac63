/* Host threads, at shutdown. */
#pragma once

#include "sim/api/call.h"

/* Joins all but the main thread. CONTRACT unless that is the caller. */
orr_status orr_sim_join_all(orr_sim *sim);
