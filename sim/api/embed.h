/* A simulator for use inside orrery itself. */
#pragma once

#include "model/rows/table.h"
#include "sim/api/orrery.h"

/* As orr_create(), but the rows go to `sink`, which must outlive the simulator, and
 * `options->database` is ignored. orr_shutdown() puts the last of them, ending with a run row whose
 * source is `format`. */
orr_status orr_create_embedded(const orr_options *options, OrrSink *sink, const char *format,
                               orr_sim **out_sim);
