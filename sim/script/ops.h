/* The list of all ops. */
#pragma once

#include "sim/script/op.h"

/* One table of ops for each subject; NULL-terminated. */
extern const OrrScriptOp *const orr_script_subjects[];

enum {
    ORR_REPEAT,
    ORR_REPEAT_END
};

/* These two have no function: script.c runs them. */
extern const OrrScriptOp orr_repeat_ops[];
