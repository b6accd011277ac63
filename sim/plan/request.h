/* A sequence that has asked for room in a plan. */
#pragma once

#include "sim/plan/plan.h"

/* Kept alive by its handle and by the jobs that name it. */
typedef struct {
    OrrClaim claim;
    OrrPlan *plan;
    uint32_t position; /* 0 until its first step is submitted, which zeroes its fixed state */
    uint32_t running;  /* submitted jobs that may still touch its state */
    uint64_t last_job;
    GList cancelling; /* its link while it waits for the plan's next check */
} OrrRequest;

static inline orr_status orr_request_find(orr_engine *engine, orr_request handle,
                                          OrrRequest **out_request)
{
    return orr_handles_find(&engine->requests, handle.id, handle.owner, ORR_FREED, out_request,
                            &engine->problem);
}

OrrRequest *orr_request_ref(OrrRequest *request);
void orr_request_unref(OrrRequest *request);

/* Gives up its handle. */
void orr_request_drop(void *request);

/* One of its submitted jobs is known never to succeed. */
void orr_request_fail(OrrRequest *request);

/* The device is done with one of its submitted jobs. */
void orr_request_job_ended(OrrRequest *request);

/* Before a step: carries out the cancellations so far, if a check is due (F9). */
void orr_requests_check_cancellation(OrrPlan *plan);
