/* Views, at shutdown. */
#pragma once

#include "sim/api/call.h"

/* Reports the views that are still open as leaks, and closes them. */
void orr_sim_close_views(orr_sim *sim);
