/* The kernels that a machine knows by name. */
#pragma once

#include "model/batch/encoder.h"
#include "model/workload/workload.h"
#include "sim/machine/machine.h"

/* Makes the machine's table of them, with "add_u8" and "scratch". */
void orr_machine_define_builtin_kernels(OrrMachine *machine);

/* The definition of a name, which is made, with no cost and no function, if there is none. */
OrrDefinition *orr_machine_kernel(OrrMachine *machine, const char *name);

/* Gives each kernel and segment of a run the cost that was measured for it: for each of its grids,
 * and for a launch with any other. */
void orr_machine_load_costs(OrrMachine *machine, const OrrWorkload *workload);
