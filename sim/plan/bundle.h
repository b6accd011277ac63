/* A bundle: the tensors that a job hands back once it has ended. */
#pragma once

#include "sim/plan/job.h"

/* Makes the bundle of its outputs, or of its inputs, and frees the step's other buffers. */
void orr_bundle_outputs(OrrJob *job);
void orr_bundle_inputs(OrrJob *job);

/* Frees the buffers that the job still has, with or without those that were given to it. */
void orr_bundle_free(OrrJob *job, bool given_too);

/* Gathers a lazy tensor into a buffer of its own, in the storage that it is in (K9). */
orr_status orr_bundle_materialize(const OrrJob *job, OrrBundled *item);
orr_status orr_bundle_copy_out(const OrrJob *job, const orr_tensor *tensor, void *to,
                               uint64_t bytes);
