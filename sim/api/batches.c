/* Calls that encode and submit batches (groups F and H, E4). */
#include "sim/api/call.h"

#include "model/batch/encoder.h"
#include "sim/api/devices.h"
#include "sim/api/faults.h"
#include "sim/api/fences.h"
#include "sim/api/streams.h"
#include "sim/api/submission.h"

static OrrEncoder encoder_for(const orr_sim *sim, const OrrLiveDevice *device)
{
    const OrrMachine *machine = &sim->machine;
    return (OrrEncoder){&machine->buffers,      &device->description, device->ordinal,
                        machine->journal.names, machine->kernels,     device->programs};
}

/* Finds the stream, and encodes a command for it. */
static orr_status encode_for(orr_sim *sim, orr_stream handle, const orr_command *command,
                             OrrLiveStream **out_stream, OrrEncoded **out_encoded)
{
    ORR_TRY(orr_require_input(command, sizeof *command, "`command`", sim->problem));
    if (command->op == ORR_OP_LAUNCH || command->op == ORR_OP_REPLAY)
        ORR_TRY(orr_sim_fault(sim, ORR_AT_DISPATCH));
    else if (command->op == ORR_OP_UPLOAD || command->op == ORR_OP_DOWNLOAD)
        ORR_TRY(orr_sim_fault(sim, command->op == ORR_OP_UPLOAD ? ORR_AT_UPLOAD : ORR_AT_DOWNLOAD));
    ORR_TRY(orr_sim_stream(sim, handle, out_stream));
    ORR_TRY(orr_sim_check_open(sim, *out_stream));
    OrrEncoder encoder = encoder_for(sim, (*out_stream)->device);
    return orr_encoder_encode(&encoder, command, out_encoded, sim->problem);
}

static orr_status encode(orr_sim *sim, orr_stream handle, const orr_command *command,
                         OrrMembership collective)
{
    OrrLiveStream *stream = NULL;
    OrrEncoded *encoded = NULL;
    orr_status status = encode_for(sim, handle, command, &stream, &encoded);
    if (status != ORR_OK && stream)
        return orr_problem_locate(sim->problem, "command",
                                  stream->encoded ? stream->encoded->len : 0);
    ORR_TRY(status);
    encoded->collective = collective;
    if (!stream->encoded)
        stream->encoded = orr_encoded_list_new();
    g_ptr_array_add(stream->encoded, encoded);
    return ORR_OK;
}

orr_status orr_encode(orr_sim *sim, orr_stream stream, const orr_command *command)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, encode(sim, stream, command, (OrrMembership){0}));
}

static orr_status encode_collective(orr_sim *sim, orr_stream handle, const orr_command *launch,
                                    const orr_collective *collective)
{
    ORR_TRY(orr_require_input(launch, sizeof *launch, "`launch`", sim->problem));
    ORR_TRY(orr_require_input(collective, sizeof *collective, "`collective`", sim->problem));
    ORR_TRY(orr_require_identifier(collective->communicator, "`communicator`", sim->problem));
    if (launch->op != ORR_OP_LAUNCH)
        return ORR_REFUSE(sim->problem, ORR_INVALID, "a collective is a launch; leave `op` at 0");
    if (collective->rank >= collective->ranks || collective->ranks > ORR_MAX_RANKS)
        return ORR_REFUSE(sim->problem, ORR_INVALID,
                          "there is no rank %u among %u; count from 0, with at most %d `ranks`",
                          collective->rank, collective->ranks, ORR_MAX_RANKS);
    OrrMembership member = {orr_names_add(sim->machine.journal.names, collective->communicator),
                            collective->rank, collective->ranks,
                            (int64_t)MIN(collective->bytes, INT64_MAX)};
    return encode(sim, handle, launch, member);
}

orr_status orr_encode_collective(orr_sim *sim, orr_stream stream, const orr_command *launch,
                                 const orr_collective *collective)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, encode_collective(sim, stream, launch, collective));
}

static orr_status encode_capture(orr_sim *sim, orr_stream handle, const orr_capture *capture)
{
    OrrLiveStream *stream = NULL;
    ORR_TRY(orr_sim_stream(sim, handle, &stream));
    ORR_TRY(orr_sim_check_open(sim, stream));
    ORR_TRY(orr_sim_check_unsealed(sim, stream->device));
    if (stream->capture)
        return ORR_REFUSE(sim->problem, ORR_INVALID,
                          "this batch is being captured already; use a batch for each capture");
    ORR_TRY(orr_program_new(capture, sim->machine.journal.names, &stream->capture, sim->problem));
    sim->captures++;
    return ORR_OK;
}

orr_status orr_encode_capture(orr_sim *sim, orr_stream stream, const orr_capture *capture)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, encode_capture(sim, stream, capture));
}

static orr_status discard(orr_sim *sim, orr_stream handle)
{
    OrrLiveStream *stream = NULL;
    ORR_TRY(orr_sim_stream(sim, handle, &stream));
    sim->captures -= stream->capture != NULL;
    orr_live_stream_discard(stream);
    return ORR_OK;
}

orr_status orr_discard(orr_sim *sim, orr_stream stream)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, discard(sim, stream));
}

static orr_status submit(orr_sim *sim, orr_stream handle, const orr_batch *batch,
                         orr_fence *out_fence)
{
    OrrLiveStream *stream = NULL;
    ORR_TRY(orr_sim_stream(sim, handle, &stream));
    GPtrArray *commands =
        stream->encoded ? g_steal_pointer(&stream->encoded) : orr_encoded_list_new();
    sim->captures -= stream->capture != NULL;
    orr_status status = orr_sim_submit(sim, stream, commands, g_steal_pointer(&stream->capture),
                                       batch ? batch : &(orr_batch){0}, out_fence);
    if (status != ORR_OK && status != ORR_INVALID && batch && batch->request_count &&
        batch->requests)
        sim->problem->error.request = batch->requests[0];
    return status;
}

orr_status orr_submit(orr_sim *sim, orr_stream stream, const orr_batch *batch, orr_fence *out_fence)
{
    /* `out_fence` may be the batch's own `fence`. */
    orr_fence fence = {0};
    orr_status status =
        ORR_CALL(sim, ORR_CALL_LAUNCH, submit(sim, stream, batch, out_fence ? &fence : NULL));
    if (out_fence)
        *out_fence = fence;
    return status;
}

static orr_status dispatch(orr_sim *sim, orr_stream handle, const orr_command *command,
                           orr_fence *out_fence)
{
    OrrLiveStream *stream = NULL;
    OrrEncoded *encoded = NULL;
    ORR_TRY(encode_for(sim, handle, command, &stream, &encoded));
    GPtrArray *commands = g_ptr_array_new_full(1, (GDestroyNotify)orr_encoded_unref);
    g_ptr_array_add(commands, encoded);
    return orr_sim_submit(sim, stream, commands, NULL, &(orr_batch){0}, out_fence);
}

orr_status orr_dispatch(orr_sim *sim, orr_stream stream, const orr_command *command,
                        orr_fence *out_fence)
{
    if (out_fence)
        *out_fence = (orr_fence){0};
    return ORR_CALL(sim, ORR_CALL_LAUNCH, dispatch(sim, stream, command, out_fence));
}

/* The second half of a timed dispatch, which is recorded as a call of its own. */
static orr_status time_flight(orr_sim *sim, OrrFlight *flight, orr_dispatch_times *times)
{
    OrrMachine *machine = &sim->machine;
    orr_journal_end_call(&machine->journal, true);
    orr_journal_begin_call(&machine->journal, "orr_wait", ORR_CALL_EVENT_SYNC);
    ORR_TRY(orr_sim_wait(sim, flight));
    if (flight->launch_failure)
        return orr_problem_copy(sim->problem, &flight->launch_failure->error);
    times->device_ns = orr_flight_report(flight).elapsed_ns;
    times->wait_ns = orr_machine_now(machine) - flight->submitted.at_ns;
    times->wall_ns = times->enqueue_ns + times->wait_ns;
    return ORR_OK;
}

static orr_status dispatch_timed(orr_sim *sim, orr_stream stream, const orr_command *command,
                                 orr_dispatch_times *out_times)
{
    ORR_TRY(orr_require_output(out_times, sizeof *out_times, "`out_times`", sim->problem));
    OrrTime start_ns = orr_machine_now(&sim->machine);
    orr_fence fence = {0};
    orr_status status = dispatch(sim, stream, command, &fence);
    if (!fence.id)
        return status;
    OrrFlight *flight = NULL;
    ORR_TRY(orr_sim_flight(sim, fence, ORR_FREED, &flight));
    g_autoptr(OrrFlight) held G_GNUC_UNUSED = orr_flight_ref(flight);
    orr_dispatch_times times = {.enqueue_ns = flight->submitted.at_ns - start_ns};
    if (status == ORR_OK)
        status = time_flight(sim, flight, &times);
    if (!flight->released)
        orr_flight_release(flight);
    return status != ORR_OK ? status : orr_sim_give(sim, out_times, &times, sizeof times);
}

orr_status orr_dispatch_timed(orr_sim *sim, orr_stream stream, const orr_command *command,
                              orr_dispatch_times *out_times)
{
    return ORR_CALL(sim, ORR_CALL_LAUNCH, dispatch_timed(sim, stream, command, out_times));
}
