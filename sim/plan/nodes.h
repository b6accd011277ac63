/* The second stage of building a blueprint: the model's nodes. */
#pragma once

#include "sim/plan/values.h"

orr_status orr_builder_read_nodes(OrrPlanBuilder *builder);
