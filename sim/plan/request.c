/* The life of a request: admission, cancellation and release (F10-F12). */
#include "sim/plan/request.h"

static void note(const OrrPlan *plan, const char *event, uint64_t id)
{
    orr_note(plan->engine->sim, "request", plan->blueprint.name, event, (int64_t)id);
}

/* Once it has ended and none of its jobs runs, its pages go to deferred requests. */
static void give_back_room(OrrRequest *request)
{
    OrrPlan *plan = request->plan;
    if (request->claim.state == ORR_REQUEST_ADMITTED || request->running)
        return;
    if (request->claim.holds)
        note(plan, "retired", request->claim.id);
    orr_ledger_withdraw(&plan->ledger, &request->claim);
    for (const OrrClaim *next; (next = orr_ledger_admit_next(&plan->ledger));)
        note(plan, "admitted", next->id);
}

static bool is_live(const OrrRequest *request)
{
    return request->claim.state == ORR_REQUEST_ADMITTED ||
           request->claim.state == ORR_REQUEST_DEFERRED;
}

static void end(OrrRequest *request, orr_request_state state, const char *event)
{
    OrrPlan *plan = request->plan;
    if (!is_live(request))
        return;
    if (request->cancelling.data)
        g_queue_unlink(&plan->cancelling, &request->cancelling);
    request->claim.state = state;
    note(plan, event, request->claim.id);
    if (request->running)
        plan->poll_until = MAX(plan->poll_until, request->last_job);
    give_back_room(request);
}

void orr_request_fail(OrrRequest *request)
{
    end(request, ORR_REQUEST_FAILED, "failed");
}

void orr_request_job_ended(OrrRequest *request)
{
    request->running--;
    give_back_room(request);
}

void orr_requests_check_cancellation(OrrPlan *plan)
{
    if ((plan->steps + 1) % plan->policy.admission.cancel_steps == 0)
        while (plan->cancelling.head)
            end(plan->cancelling.head->data, ORR_REQUEST_CANCELLED, "cancelled");
}

static void clear_request(void *request)
{
    orr_plan_unref(((OrrRequest *)request)->plan);
}

void orr_request_unref(OrrRequest *request)
{
    g_rc_box_release_full(request, clear_request);
}

void orr_request_drop(void *request)
{
    OrrRequest *dropped = request;
    orr_handles_remove(&dropped->plan->engine->requests, (OrrId)dropped->claim.id);
    end(dropped, ORR_REQUEST_CANCELLED, "released");
    orr_request_unref(dropped);
}

orr_status orr_request_add(OrrPlan *plan, const orr_request_options *options,
                           orr_request *out_request)
{
    static const orr_request_options defaults = {0};
    orr_engine *engine = plan->engine;
    options = options ? options : &defaults;
    ORR_TRY(orr_require(out_request, "`out_request`", &engine->problem));
    ORR_TRY(orr_require_input(options, sizeof *options, "`options`", &engine->problem));
    ORR_TRY(orr_plan_require_current(plan));

    OrrRequest *request = g_rc_box_new0(OrrRequest);
    request->plan = g_rc_box_acquire(plan);
    orr_status status = orr_ledger_admit(&plan->ledger, &request->claim, options, &engine->problem);
    if (status != ORR_OK) {
        orr_request_unref(request);
        return status;
    }
    request->claim.id = ++engine->requests.count;
    orr_handles_add(&engine->requests, engine->requests.count, request);
    note(plan, request->claim.holds ? "admitted" : "deferred", request->claim.id);
    *out_request = (orr_request){request->claim.id, engine->requests.owner};
    return ORR_OK;
}

void orr_request_ask_to_cancel(OrrRequest *request)
{
    if (request->claim.state != ORR_REQUEST_ADMITTED ||
        request->plan->policy.admission.cancel_steps == 1) {
        end(request, ORR_REQUEST_CANCELLED, "cancelled");
    } else if (!request->cancelling.data) {
        request->cancelling.data = request;
        g_queue_push_tail_link(&request->plan->cancelling, &request->cancelling);
    }
}
