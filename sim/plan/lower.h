/* Turning a job's step into a batch. */
#pragma once

#include "sim/plan/job.h"

/* Submits the job's batch. If that may have run, whatever is returned, the job now has a lane. */
orr_status orr_job_lower(OrrJob *job);
