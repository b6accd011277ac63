/* Copy engines. An upload or download needs the link in its direction to itself, so transfers on
 * different streams take turns: in the order in which they were ready, and then by id. */
#pragma once

#include "model/rows/work.h"
#include "sim/core/runtime.h"

/* Zeroed, it is idle. */
typedef struct OrrEngine {
    GQueue waiting; /* OrrTask */
    OrrTime busy_until_ns;
    OrrId last_task;
} OrrEngine;

/* A device's. With one engine both directions share the first; with more, each has its own, and the
 * link allows no more than that. */
typedef struct {
    OrrEngine by_direction[2];
} OrrEngines;

void orr_engines_clear(OrrEngines *engines);

/* The one that a command needs; NULL if none, or if `costs` sets no limit. */
OrrEngine *orr_engine_for(OrrEngines *engines, const OrrCostModel *costs, OrrCommandKind kind);

/* As orr_task_submit(), and the task also waits for `engine`, which may be NULL. */
void orr_engine_submit(OrrEngine *engine, OrrTask *task);
