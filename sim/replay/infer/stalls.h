/* How long a call can take by its own work, and what the recording says of one that takes longer.
 */
#pragma once

#include "sim/replay/infer/inference.h"

/* The most that a call of its kind takes when nothing holds it up. A longer one says nothing about
 * what such calls usually cost. */
OrrTime orr_infer_longest_work_ns(const OrrInference *inference, OrrId call);

/* Copying pageable memory through the driver's buffer, at most, for a command that is such a
 * transfer. */
OrrTime orr_infer_staging_ns(const OrrInference *inference, OrrId command);

/* By call: the time in it that the recording names, such as loading a module. NULL if there is
 * none. The caller frees the array. */
OrrTime *orr_infer_named_overheads_ns(const OrrInference *inference);
