/* The plans that lines name. */
#pragma once

#include "sim/script/engine_ops.h"

extern const OrrNamespace orr_plan_names;
