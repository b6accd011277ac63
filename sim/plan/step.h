/* Checking a step, and reading it into a job. */
#pragma once

#include "sim/plan/job.h"

/* Checks a step, and fills in a job that has its plan and its copies. */
orr_status orr_job_read_step(OrrJob *job, const orr_step *step);

/* Whether its requests can take part now. A held job is asked again when it starts. */
orr_status orr_job_check_members(OrrJob *job);

/* The bytes that a resource takes in this job. */
orr_status orr_job_measure(const OrrJob *job, const OrrResource *resource, uint64_t *out_bytes);
