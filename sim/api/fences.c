/* Calls about fences (G2-G5). */
#include "sim/api/fences.h"

#include "sim/api/clock.h"
#include "sim/api/holds.h"

static orr_status fail_with(orr_sim *sim, const OrrFlight *flight, size_t participant)
{
    orr_status status = orr_problem_copy(sim->problem, &flight->failure->error);
    if (participant < flight->request_count)
        sim->problem->error.request = flight->requests[participant];
    return status;
}

static orr_status doubt(orr_sim *sim, OrrFlight *flight, const char *why)
{
    orr_problem_set(sim->problem, ORR_INDETERMINATE, 0, 0,
                    "fence %u %s, so its batch may still be running; ask again later, or recover "
                    "its stream",
                    flight->mark->fence, why);
    sim->problem->error.request = flight->request_count ? flight->requests[0] : 0;
    return ORR_INDETERMINATE;
}

/* Why a fault keeps the fence from ending; NULL if none does. */
static const char *held_back(const OrrFlight *flight)
{
    static const char *const reasons[ORR_FORCE_CRASH + 1] = {
        [ORR_FORCE_PENDING] = "is held pending and can never end",
        [ORR_FORCE_INDETERMINATE] = "is indeterminate",
        [ORR_FORCE_CRASH] = "crashed when it was asked"};
    if (flight->settled ? flight->state == ORR_FENCE_INDETERMINATE : flight->crashed)
        return reasons[ORR_FORCE_INDETERMINATE];
    if (flight->settled)
        return NULL;
    return reasons[orr_faults_forced(&flight->machine->faults, flight->mark->fence)->forced];
}

static orr_status await(orr_sim *sim, OrrFlight *flight)
{
    OrrMachine *machine = &sim->machine;
    const OrrLiveStream *stream = flight->mark->stream;
    const char *why = held_back(flight);
    if (why) {
        orr_flight_observe(flight);
        return doubt(sim, flight, why);
    }
    /* A fence with no batch yet may get one from another thread, on any device. */
    OrrTime wake_ns =
        orr_host_wake_ns(machine, stream ? stream->device : orr_machine_device(machine, 0));
    ORR_TRY(orr_host_wait(machine, flight->mark, wake_ns));
    why = held_back(flight); /* by another thread, during the wait */
    orr_fence_state state = orr_flight_observe(flight);
    if (why || state == ORR_FENCE_INDETERMINATE)
        return doubt(sim, flight, why ? why : "failed, and describing its error crashed");
    return state == ORR_FENCE_SUCCEEDED ? ORR_OK : fail_with(sim, flight, 0);
}

orr_status orr_sim_wait(orr_sim *sim, OrrFlight *flight)
{
    sim->machine.counters[ORR_COUNT_WAITS]++;
    orr_journal_call(&sim->machine.journal);
    orr_status status = await(sim, flight);
    flight->in_doubt |= status == ORR_INDETERMINATE && flight->mark->stream;
    return status;
}

static orr_status wait_for_fence(orr_sim *sim, orr_fence fence)
{
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_pass(sim, ORR_HOLD_WAIT));
    ORR_TRY(orr_sim_flight(sim, fence, ORR_FREED, &flight));
    g_autoptr(OrrFlight) held = orr_flight_ref(flight);
    return orr_sim_wait(sim, held);
}

orr_status orr_wait(orr_sim *sim, orr_fence fence)
{
    return ORR_CALL(sim, ORR_CALL_EVENT_SYNC, wait_for_fence(sim, fence));
}

static orr_status query_fence(orr_sim *sim, orr_fence fence, orr_fence_state *out_state)
{
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_flight(sim, fence, ORR_FREED, &flight));
    ORR_TRY(orr_require(out_state, "`out_state`", sim->problem));
    g_autoptr(OrrFlight) held = orr_flight_ref(flight);
    orr_sim_poll(sim, sim->subject ? sim->subject : orr_machine_device(&sim->machine, 0),
                 held->mark);
    *out_state = orr_flight_observe(flight);
    if (*out_state == ORR_FENCE_PENDING || *out_state == ORR_FENCE_INDETERMINATE)
        return ORR_OK;
    return orr_host_wait(&sim->machine, flight->mark, 0);
}

orr_status orr_fence_query(orr_sim *sim, orr_fence fence, orr_fence_state *out_state)
{
    return ORR_CALL(sim, ORR_CALL_QUERY, query_fence(sim, fence, out_state));
}

static orr_status describe(orr_sim *sim, orr_fence fence, orr_fence_info *out_info)
{
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_flight(sim, fence, ORR_FREED, &flight));
    orr_fence_info info = orr_flight_report(flight);
    return orr_sim_give(sim, out_info, &info, sizeof info);
}

orr_status orr_fence_describe(orr_sim *sim, orr_fence fence, orr_fence_info *out_info)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, describe(sim, fence, out_info));
}

static orr_status describe_error(orr_sim *sim, orr_fence fence, size_t participant)
{
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_flight(sim, fence, ORR_FREED, &flight));
    if (participant >= MAX(flight->request_count, 1))
        return ORR_REFUSE(sim->problem, ORR_INVALID,
                          "there is no participant %zu; the batch named %zu requests", participant,
                          flight->request_count);
    if (flight->state == ORR_FENCE_INDETERMINATE)
        return doubt(sim, flight, "is indeterminate");
    bool failed = flight->state == ORR_FENCE_FAILED || flight->state == ORR_FENCE_CONTRACT_FAILED;
    return failed ? fail_with(sim, flight, participant) : ORR_OK;
}

orr_status orr_fence_error(orr_sim *sim, orr_fence fence, size_t participant)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, describe_error(sim, fence, participant));
}

static orr_status reserve(orr_sim *sim, orr_fence *out_fence)
{
    ORR_TRY(orr_require(out_fence, "`out_fence`", sim->problem));
    ORR_TRY(orr_sim_check_room(sim, 1));
    OrrFlight *flight = orr_flight_new(&sim->machine);
    orr_flight_number(flight);
    *out_fence = (orr_fence){flight->mark->fence, sim->machine.fences.owner};
    return ORR_OK;
}

orr_status orr_fence_reserve(orr_sim *sim, orr_fence *out_fence)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, reserve(sim, out_fence));
}

static orr_status release(orr_sim *sim, orr_fence fence)
{
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_flight(sim, fence, ORR_DOUBLE_FREE, &flight));
    orr_flight_release(flight);
    return ORR_OK;
}

orr_status orr_fence_release(orr_sim *sim, orr_fence fence)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, release(sim, fence));
}
