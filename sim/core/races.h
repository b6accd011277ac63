/* Races between commands: finding them with order.h, and putting them into words. */
#pragma once

#include "sim/core/stream.h"

/* Learns what a flight that has just been queued waits for, and reports each earlier command that
 * one of its own races with. */
void orr_races_check(OrrFlight *flight);

/* The host has seen a mark reached. */
void orr_races_tell_host(OrrMachine *machine, const OrrMark *mark);
