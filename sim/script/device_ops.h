/* Starting the simulator of a workload file. */
#pragma once

#include "sim/script/op.h"

extern const OrrScriptOp orr_device_ops[];

/* Makes the simulator, as a "device" line describes it. */
orr_status orr_script_start(OrrScript *script, const OrrArg *line);
