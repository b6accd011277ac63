/* What becomes of a batch (G2-G9), and what it reports (I1-I11).
 *
 * Its work runs on the clock whatever faults are set. Faults decide only what its fence says, and
 * so whether its buffers are still held. That stays open to change until the fence is *settled*:
 * seen to have ended, released, or recovered. */
#pragma once

#include "sim/core/stream.h"

/* A fence with no batch yet. It has no id until orr_flight_number(). */
OrrFlight *orr_flight_new(OrrMachine *machine);

/* Gives it the next fence id, and a handle unless it is released. */
void orr_flight_number(OrrFlight *flight);

/* Takes back the commands and jobs of a flight that was refused. Frees it if it has no id. */
void orr_flight_withdraw(OrrFlight *flight);

/* Takes, or lets go of, a hold on each of its buffers. */
void orr_flight_hold(OrrFlight *flight, bool hold);

/* It will fail with `error`, unless it has failed already. */
void orr_flight_fail(OrrFlight *flight, const orr_error *error);

/* Its last job has ended. This and the following may free a flight that has no handle. */
void orr_flight_end(OrrFlight *flight);

/* Brings an unsettled flight up to date with the faults. */
void orr_flight_review(OrrFlight *flight);

/* What the host is told if it asks now. Settles the fence if that is success or failure. */
orr_fence_state orr_flight_observe(OrrFlight *flight);

void orr_flight_settle(OrrFlight *flight, orr_fence_state state);

/* Gives up its handle. */
void orr_fence_let_go(OrrFlight *flight);

/* Reviews every unsettled flight. */
void orr_fences_review(OrrMachine *machine);

/* Settles them all, once no event is left. */
void orr_fences_finish(OrrMachine *machine);

/* In attribution.c: */

/* Its state, timing and attribution. The arrays belong to the flight. */
orr_fence_info orr_fence_report(OrrFlight *flight);

/* Puts its attribution rows, if it has any. */
void orr_flight_put_attribution(OrrFlight *flight);

/* Whether its times can be had (I11). */
orr_measurement orr_flight_measurement(const OrrFlight *flight);
