/* Compiling a kernel. */
#pragma once

#include "sim/api/call.h"

/* NULL if the kernel compiles. Else its failure, held once, which is also the call's problem. */
OrrFailure *orr_sim_compile(orr_sim *sim, const char *kernel);
