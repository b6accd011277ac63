/* The points at which a call can be made to fail. */
#pragma once

#include "sim/api/call.h"

/* A fault point: the one-shot fault if it is armed, or else the probe's. */
orr_status orr_sim_fault(orr_sim *sim, orr_fault_point at);

static inline bool orr_sim_probed(orr_sim *sim, OrrProbePoint point)
{
    return sim->probe && orr_probe_fails(sim->probe, point);
}
