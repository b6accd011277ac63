/* What a batch reports about itself (I1-I11). */
#pragma once

#include "sim/machine/flight.h"

/* Its state, timing and attribution. The arrays belong to the flight. */
orr_fence_info orr_flight_report(OrrFlight *flight);

/* Puts its attribution rows, if it has any. */
void orr_flight_put_attribution(OrrFlight *flight);

/* Whether its times can be had (I11). */
orr_measurement orr_flight_measurement(const OrrFlight *flight);
