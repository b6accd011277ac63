/* Calls about streams and fences (group G). */
#include "sim/api/sim.h"

/* So that a loop that polls a device with free queries ends (G2). */
#define POLLS_BEFORE_TIME_MOVES 1000

#define MAX_STREAMS (1 << 20)

static orr_status create_stream(orr_sim *sim, uint32_t device, const char *name,
                                orr_stream *out_stream)
{
    OrrUnit *unit = NULL;
    ORR_TRY(orr_sim_unit(sim, device, &unit));
    ORR_TRY(orr_require(out_stream, "`out_stream`", sim->problem));
    if (sim->machine.lines->len > MAX_STREAMS)
        return ORR_REFUSE(sim->problem, ORR_LIMIT, "a simulator has at most %d streams; reuse one",
                          MAX_STREAMS);
    OrrLine *line = orr_line_new(&sim->machine, unit, name);
    orr_line_row(&sim->machine, line);
    *out_stream = (orr_stream){line->number, sim->machine.buffers.owner};
    return ORR_OK;
}

orr_status orr_stream_create(orr_sim *sim, uint32_t device, const char *name,
                             orr_stream *out_stream)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, create_stream(sim, device, name, out_stream));
}

static void log_stream(orr_sim *sim, OrrLine *line)
{
    sim->machine.journal.call.item.stream = orr_line_row(&sim->machine, line);
}

static orr_status stream_wait(orr_sim *sim, orr_stream stream, orr_fence fence)
{
    OrrLine *line = NULL;
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_flight(sim, fence, ORR_FREED, &flight));
    ORR_TRY(orr_sim_line(sim, stream, &line));
    orr_line_await(line, flight->mark);
    log_stream(sim, line);
    return ORR_OK;
}

orr_status orr_stream_wait(orr_sim *sim, orr_stream stream, orr_fence fence)
{
    return ORR_CALL(sim, ORR_CALL_STREAM_WAIT, stream_wait(sim, stream, fence));
}

static orr_status drain(orr_sim *sim, OrrLine *line)
{
    if (orr_machine_switch(&sim->machine, ORR_SYNCHRONIZE_FAILS))
        return ORR_REFUSE(sim->problem, ORR_INDETERMINATE,
                          "synchronizing %s failed, so its work may still be running; try again",
                          orr_line_title(line).text);
    ORR_TRY(orr_host_wait_for_line(&sim->machine, line));
    log_stream(sim, line);
    sim->machine.counters[ORR_COUNT_SYNCHRONIZES]++;
    return ORR_OK;
}

static orr_status synchronize(orr_sim *sim, orr_stream stream)
{
    OrrLine *line = NULL;
    ORR_TRY(orr_sim_line(sim, stream, &line));
    ORR_TRY(drain(sim, line));
    for (GList *link = line->unsettled.head, *next = NULL; link; link = next) {
        next = link->next;
        orr_flight_observe(link->data);
    }
    return ORR_OK;
}

orr_status orr_synchronize(orr_sim *sim, orr_stream stream)
{
    return ORR_CALL(sim, ORR_CALL_STREAM_SYNC, synchronize(sim, stream));
}

/* Spends a query's time, and sees whether `mark`, which may be NULL, has been reached by then. */
static bool look_at(orr_sim *sim, const OrrUnit *unit, OrrMark *mark)
{
    OrrMachine *machine = &sim->machine;
    orr_host_work(machine, orr_machine_cost(machine, unit->description.costs.query_ns));
    if (mark && !orr_mark_reached(mark)) {
        OrrTime now = orr_machine_now(machine);
        OrrTime next = orr_queue_next_ns(&machine->runtime.queue);
        sim->polls = sim->polled_at_ns == now ? sim->polls + 1 : 1;
        sim->polled_at_ns = now;
        if (sim->polls >= POLLS_BEFORE_TIME_MOVES && next != ORR_NULL)
            orr_host_work(machine, next - now);
    }
    return !mark || orr_mark_reached(mark);
}

static orr_status query_stream(orr_sim *sim, orr_stream stream, orr_stream_state *out_state)
{
    OrrLine *line = NULL;
    ORR_TRY(orr_sim_line(sim, stream, &line));
    ORR_TRY(orr_require(out_state, "`out_state`", sim->problem));
    ORR_TRY(orr_sim_pass(sim, ORR_HOLD_STREAM_QUERY));
    log_stream(sim, line);
    bool idle = look_at(sim, line->unit, line->tail) && !line->holding;
    if (line->quarantined || line->closed)
        *out_state = line->quarantined ? ORR_STREAM_QUARANTINED : ORR_STREAM_CLOSED;
    else if (line->crashed || orr_machine_switch(&sim->machine, ORR_STREAMS_FAILED))
        *out_state = ORR_STREAM_FAILED;
    else if (line->encoded || line->capture)
        *out_state = ORR_STREAM_RECORDING;
    else
        *out_state = idle ? ORR_STREAM_READY : ORR_STREAM_SUBMITTED;
    if (*out_state == ORR_STREAM_READY && line->tail)
        return orr_host_wait(&sim->machine, &line->tail, 1, 0);
    return ORR_OK;
}

orr_status orr_stream_query(orr_sim *sim, orr_stream stream, orr_stream_state *out_state)
{
    return ORR_CALL(sim, ORR_CALL_QUERY, query_stream(sim, stream, out_state));
}

static GList *next_in_doubt(GList *link)
{
    while (link && !((const OrrFlight *)link->data)->in_doubt)
        link = link->next;
    return link;
}

orr_status orr_sim_recover(orr_sim *sim, OrrLine *line)
{
    if (!next_in_doubt(line->unsettled.head) && !line->quarantined)
        return ORR_OK;
    line->quarantined = true;
    ORR_TRY(drain(sim, line));
    line->quarantined = line->crashed = false;
    line->closed = true;
    for (GList *link = next_in_doubt(line->unsettled.head), *next = NULL; link; link = next) {
        next = next_in_doubt(link->next);
        orr_flight_settle(link->data, ORR_FENCE_INDETERMINATE);
    }
    return ORR_OK;
}

static orr_status recover(orr_sim *sim, orr_stream stream)
{
    OrrLine *line = NULL;
    ORR_TRY(orr_sim_line(sim, stream, &line));
    return orr_sim_recover(sim, line);
}

orr_status orr_stream_recover(orr_sim *sim, orr_stream stream)
{
    return ORR_CALL(sim, ORR_CALL_STREAM_SYNC, recover(sim, stream));
}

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
    const OrrLine *line = flight->mark->line;
    const char *why = held_back(flight);
    if (why) {
        orr_flight_observe(flight);
        return doubt(sim, flight, why);
    }
    OrrTime wake_ns = line ? orr_machine_cost(machine, line->unit->description.costs.wake_ns) : 0;
    ORR_TRY(orr_host_wait(machine, &flight->mark, 1, wake_ns));
    orr_fence_state state = orr_flight_observe(flight);
    if (state == ORR_FENCE_INDETERMINATE)
        return doubt(sim, flight, "failed, and describing its error crashed");
    return state == ORR_FENCE_SUCCEEDED ? ORR_OK : fail_with(sim, flight, 0);
}

orr_status orr_sim_wait(orr_sim *sim, OrrFlight *flight)
{
    sim->machine.counters[ORR_COUNT_WAITS]++;
    orr_journal_call(&sim->machine.journal);
    orr_status status = await(sim, flight);
    flight->in_doubt |= status == ORR_INDETERMINATE && flight->mark->line;
    return status;
}

static orr_status wait_for_fence(orr_sim *sim, orr_fence fence)
{
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_pass(sim, ORR_HOLD_WAIT));
    ORR_TRY(orr_sim_flight(sim, fence, ORR_FREED, &flight));
    return orr_sim_wait(sim, flight);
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
    look_at(sim, sim->subject ? sim->subject : orr_machine_unit(&sim->machine, 0), flight->mark);
    *out_state = orr_flight_observe(flight);
    if (*out_state == ORR_FENCE_PENDING || *out_state == ORR_FENCE_INDETERMINATE)
        return ORR_OK;
    return orr_host_wait(&sim->machine, &flight->mark, 1, 0);
}

orr_status orr_fence_query(orr_sim *sim, orr_fence fence, orr_fence_state *out_state)
{
    return ORR_CALL(sim, ORR_CALL_QUERY, query_fence(sim, fence, out_state));
}

static orr_status describe(orr_sim *sim, orr_fence fence, orr_fence_info *out_info)
{
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_flight(sim, fence, ORR_FREED, &flight));
    orr_fence_info info = orr_fence_report(flight);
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
    orr_fence_let_go(flight);
    return ORR_OK;
}

orr_status orr_fence_release(orr_sim *sim, orr_fence fence)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, release(sim, fence));
}
