/* What commands do to bytes and to their taint (C6, E2, E5-E9). It all happens as a command ends.
 */
#pragma once

#include "sim/core/stream.h"

/* False for a launch that did not compile or reads unwritten bytes, which takes no time. */
bool orr_effects_possible(const OrrJob *job);

void orr_effects_apply(OrrJob *job);

/* Stores bytes from the host, or zeros if the operand has no data. Its buffer is reserved. */
void orr_effect_upload(OrrMachine *machine, const OrrOperand *operand, const void *from);

/* `to` may be NULL. */
void orr_effect_download(OrrMachine *machine, const OrrOperand *operand, void *to);

/* Defines "add_u8" and "scratch". */
void orr_define_builtin_kernels(OrrMachine *machine);

/* The definition of a name, which is made, with no cost and no function, if there is none. */
orr_kernel *orr_machine_kernel(OrrMachine *machine, const char *name);
