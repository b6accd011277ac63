/* A sequence that has asked for room in a plan. */
#pragma once

#include "sim/plan/plan.h"

/* A GRcBox, kept alive by its handle and by the jobs that name it. */
typedef struct {
    OrrClaim claim;
    OrrPlan *plan;
    uint32_t position; /* 0 until its first step is submitted, which zeroes its fixed state */
    uint32_t running;  /* submitted jobs that may still touch its state */
    uint64_t last_job;
    GList cancelling; /* its link while it waits for the plan's next check */
} OrrRequest;

/* Admits or defers a new request, and gives it a handle. */
orr_status orr_request_add(OrrPlan *plan, const orr_request_options *options,
                           orr_request *out_request);
void orr_request_unref(OrrRequest *request);

/* Gives up its handle. */
void orr_request_drop(void *request);

/* One of its submitted jobs is known never to succeed. */
void orr_request_fail(OrrRequest *request);

/* The device is done with one of its submitted jobs. */
void orr_request_job_ended(OrrRequest *request);

/* Cancels it now, or at the plan's next check if the policy's `cancel_steps` is above 1. */
void orr_request_ask_to_cancel(OrrRequest *request);

/* Before a step: carries out the cancellations so far, if a check is due (F9). */
void orr_requests_check_cancellation(OrrPlan *plan);
