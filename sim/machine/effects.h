/* What commands do, as they end, to bytes and to their taint (C6, E2, E5-E9). */
#pragma once

#include "sim/machine/flight.h"

/* False for a launch that did not compile or reads unwritten bytes, which takes no time. */
bool orr_effects_possible(const OrrPiece *piece);

void orr_effects_apply(OrrPiece *piece);

/* Stores bytes from the host, or zeros if the operand has no data. Its buffer is reserved. */
void orr_effect_upload(OrrMachine *machine, const OrrOperand *operand, const void *from);

/* `to` may be NULL. */
void orr_effect_download(OrrMachine *machine, const OrrOperand *operand, void *to);
