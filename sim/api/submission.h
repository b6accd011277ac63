/* A batch's way to its stream. */
#pragma once

#include "sim/api/call.h"

/* Takes `commands` (OrrEncoded) and `capture`. That and `out_fence` may be NULL. */
orr_status orr_sim_submit(orr_sim *sim, OrrLiveStream *stream, GPtrArray *commands,
                          OrrProgram *capture, const orr_batch *options, orr_fence *out_fence);
