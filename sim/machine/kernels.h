/* The kernels that a machine knows by name. */
#pragma once

#include "sim/machine/machine.h"

/* Defines "add_u8" and "scratch". */
void orr_machine_define_builtin_kernels(OrrMachine *machine);

/* The definition of a name, which is made, with no cost and no function, if there is none. */
orr_kernel *orr_machine_kernel(OrrMachine *machine, const char *name);
