/* Races: finding them with accesses.h, and putting them into words. */
#pragma once

#include "model/memory/view.h"
#include "sim/machine/flight.h"

/* Learns what a flight that has just been queued waits for, and reports each earlier command that
 * one of its own races with. */
void orr_races_check(OrrFlight *flight);

/* Reports each command that races with the host's reading or writing all elements of view `id`. */
void orr_races_check_view(OrrMachine *machine, OrrId id, const OrrLayout *layout, bool writes);

/* The host has seen a mark reached. */
void orr_races_tell_host(OrrMachine *machine, const OrrMark *mark);
