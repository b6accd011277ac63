/* Kernels, encoding and submission (groups E, F and H). */
#include "sim/api/sim.h"

#include "model/batch/rules.h"
#include "sim/core/effects.h"

#include <inttypes.h>
#include <string.h>

static orr_status define(orr_sim *sim, const orr_kernel *kernel)
{
    ORR_TRY(orr_require_input(kernel, sizeof *kernel, "`kernel`", sim->problem));
    ORR_TRY(orr_require(kernel->name, "the kernel's `name`", sim->problem));
    if (kernel->fixed_ns < 0 || kernel->token_ns < 0 || kernel->byte_ps < 0)
        return ORR_REFUSE(sim->problem, ORR_INVALID, "a cost is negative; give 0 or more");
    orr_kernel *definition = orr_machine_kernel(&sim->machine, kernel->name);
    *definition = *kernel;
    definition->name = NULL;
    return ORR_OK;
}

orr_status orr_define(orr_sim *sim, const orr_kernel *kernel)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, define(sim, kernel));
}

/* NULL if the kernel compiles. Else its failure, held once, with the error as the call's problem.
 */
static OrrFailure *try_compile(orr_sim *sim, const char *kernel)
{
    orr_status status = orr_sim_fault(sim, ORR_AT_COMPILE);
    if (status == ORR_OK)
        return NULL;
    g_autofree char *message =
        g_strdup_printf("kernel '%s' did not compile: %s", kernel, sim->problem->error.message);
    OrrFailure *failure = orr_failure_new(&sim->machine.failures, status, message);
    orr_windows_spoil(&sim->machine.windows, failure);
    return failure;
}

static orr_status compile(orr_sim *sim, const char *kernel, bool *out_has_pipeline)
{
    ORR_TRY(orr_require(kernel, "`kernel`", sim->problem));
    OrrFailure *failure = try_compile(sim, kernel);
    if (failure) {
        orr_failure_drop(&sim->machine.failures, failure, 1);
        return sim->problem->error.kind;
    }
    if (out_has_pipeline)
        *out_has_pipeline = orr_machine_kernel(&sim->machine, kernel)->function != NULL;
    return ORR_OK;
}

orr_status orr_compile(orr_sim *sim, const char *kernel, bool *out_has_pipeline)
{
    return ORR_CALL(sim, ORR_CALL_OTHER, compile(sim, kernel, out_has_pipeline));
}

static orr_status dry_run(orr_sim *sim, bool enter)
{
    if (!enter && !sim->machine.dry_runs)
        return ORR_REFUSE(sim->problem, ORR_INVALID, "no dry run is open; enter one first");
    sim->machine.dry_runs += enter ? 1 : UINT64_MAX;
    return ORR_OK;
}

orr_status orr_dry_run(orr_sim *sim, bool enter)
{
    return ORR_CALL(sim, ORR_CALL_OTHER, dry_run(sim, enter));
}

static orr_status check_open(orr_sim *sim, const OrrLine *line)
{
    const char *why = NULL;
    if (line->quarantined)
        why = "is in quarantine; recover it, and use another";
    else if (line->closed)
        why = "was closed by its recovery; use another";
    else if (line->crashed)
        why = "crashed in a submit; recover it, and use another";
    else if (orr_machine_switch(&sim->machine, ORR_STREAMS_FAILED))
        why = "has failed, and takes no more work";
    return why ? ORR_REFUSE(sim->problem, ORR_CONTRACT, "%s %s", orr_line_title(line).text, why)
               : ORR_OK;
}

/* Finds the stream, and encodes a command for it. */
static orr_status encode_for(orr_sim *sim, orr_stream stream, const orr_command *command,
                             OrrLine **out_line, OrrEncoded **out_encoded)
{
    ORR_TRY(orr_require_input(command, sizeof *command, "`command`", sim->problem));
    if (command->op == ORR_OP_LAUNCH || command->op == ORR_OP_REPLAY)
        ORR_TRY(orr_sim_fault(sim, ORR_AT_DISPATCH));
    else if (command->op == ORR_OP_UPLOAD || command->op == ORR_OP_DOWNLOAD)
        ORR_TRY(orr_sim_fault(sim, command->op == ORR_OP_UPLOAD ? ORR_AT_UPLOAD : ORR_AT_DOWNLOAD));
    ORR_TRY(orr_sim_line(sim, stream, out_line));
    ORR_TRY(check_open(sim, *out_line));
    OrrEncoder encoder = orr_sim_encoder(sim, (*out_line)->unit);
    return orr_encoded_new(&encoder, command, out_encoded, sim->problem);
}

static orr_status encode(orr_sim *sim, orr_stream stream, const orr_command *command)
{
    OrrLine *line = NULL;
    OrrEncoded *encoded = NULL;
    orr_status status = encode_for(sim, stream, command, &line, &encoded);
    if (status != ORR_OK && line)
        return orr_problem_locate(sim->problem, "command", line->encoded ? line->encoded->len : 0);
    ORR_TRY(status);
    if (!line->encoded)
        line->encoded = orr_encoded_list_new();
    g_ptr_array_add(line->encoded, encoded);
    return ORR_OK;
}

orr_status orr_encode(orr_sim *sim, orr_stream stream, const orr_command *command)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, encode(sim, stream, command));
}

static orr_status check_unsealed(orr_sim *sim, const OrrUnit *unit)
{
    if (unit->sealed)
        return ORR_REFUSE(sim->problem, ORR_CONTRACT,
                          "the device's catalogue is sealed; capture before sealing it");
    return ORR_OK;
}

static orr_status encode_capture(orr_sim *sim, orr_stream stream, const orr_capture *capture)
{
    OrrLine *line = NULL;
    ORR_TRY(orr_sim_line(sim, stream, &line));
    ORR_TRY(check_open(sim, line));
    ORR_TRY(check_unsealed(sim, line->unit));
    if (line->capture)
        return ORR_REFUSE(sim->problem, ORR_INVALID,
                          "this batch is being captured already; use a batch for each capture");
    ORR_TRY(orr_program_new(capture, sim->machine.journal.names, &line->capture, sim->problem));
    sim->captures++;
    return ORR_OK;
}

orr_status orr_encode_capture(orr_sim *sim, orr_stream stream, const orr_capture *capture)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, encode_capture(sim, stream, capture));
}

static orr_status discard(orr_sim *sim, orr_stream stream)
{
    OrrLine *line = NULL;
    ORR_TRY(orr_sim_line(sim, stream, &line));
    sim->captures -= line->capture != NULL;
    orr_line_discard(line);
    return ORR_OK;
}

orr_status orr_discard(orr_sim *sim, orr_stream stream)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, discard(sim, stream));
}

/* A batch on its way from the caller to a stream. */
typedef struct {
    OrrLine *line;
    const orr_batch *options;
    OrrProgram *capture; /* owned */
    OrrFlight *flight;   /* has the commands */
    guint merged;
} Submission;

static void check_buffer(OrrFlight *flight, const OrrOperand *operand, void *data)
{
    OrrMachine *machine = flight->machine;
    orr_status *status = data;
    if (*status != ORR_OK)
        return;
    if (orr_machine_switch(machine, ORR_SIZE_MISREPORTED))
        *status = ORR_REFUSE(&machine->problem, ORR_CONTRACT,
                             "%s reports %" PRIu64 " bytes, where %" PRIu64
                             " were asked for; allocate it again",
                             orr_buffer_title(operand->buffer).text,
                             operand->buffer->info.bytes + 1, operand->buffer->info.bytes);
    else if (!operand->buffer->slice)
        *status = orr_machine_back(machine, operand->buffer);
}

/* Everything that can refuse a batch. */
static orr_status admit(orr_sim *sim, Submission *submission)
{
    OrrLine *line = submission->line;
    OrrFlight *flight = submission->flight;
    const orr_batch *options = submission->options;
    ORR_TRY(check_open(sim, line));
    if (options->step && orr_ranges_run(&line->unit->steps, options->step - 1, options->step).value)
        return ORR_REFUSE(sim->problem, ORR_CONTRACT,
                          "step %" PRIu64 " has been submitted; only NOT_SUBMITTED allows a retry",
                          options->step);
    submission->merged = orr_batch_merge_bindings(flight->commands);
    ORR_TRY(orr_batch_check(flight->commands, options, submission->capture != NULL, sim->problem));
    if (submission->capture) {
        ORR_TRY(check_unsealed(sim, line->unit));
        ORR_TRY(orr_program_fill(submission->capture, flight->commands, sim->machine.journal.names,
                                 sim->problem));
    }
    orr_flight_plan(flight);
    ORR_TRY(orr_sim_check_room(sim, flight->job_count));
    ORR_TRY(orr_sim_check_description(sim));
    if (orr_machine_switch(&sim->machine, ORR_SUBMIT_REFUSES) ||
        orr_sim_probed(sim, ORR_PROBE_SUBMIT))
        return ORR_REFUSE(sim->problem, ORR_NOT_SUBMITTED,
                          "the device refused the batch, so nothing ran; it may be tried again");
    orr_status status = ORR_OK;
    orr_flight_visit(flight, check_buffer, &status);
    return status;
}

/* A launch that does not compile is submitted all the same, to taint what it would write (E5). */
static void compile_launches(orr_sim *sim, OrrFlight *flight)
{
    OrrMachine *machine = &sim->machine;
    size_t at = 0;
    for (guint i = 0; i < flight->commands->len; i++) {
        const OrrEncoded *command = flight->commands->pdata[i];
        const char *name = orr_names_text(machine->journal.names, command->name);
        OrrFailure *failure = command->op == ORR_OP_LAUNCH ? try_compile(sim, name) : NULL;
        if (!failure)
            continue;
        orr_journal_note(&machine->journal, flight->call, "compile_failure", name, failure->message,
                         failure->id);
        if (!flight->launch_failure)
            orr_problem_copy(flight->launch_failure = g_new0(OrrProblem, 1), &sim->problem->error);
        while (at < flight->job_count && flight->jobs[at].index < i)
            at++;
        if (machine->dry_runs)
            orr_failure_drop(&machine->failures, failure, 1);
        else
            flight->jobs[at].uncompiled = failure;
    }
}

static void count_commands(OrrMachine *machine, const OrrFlight *flight)
{
    machine->counters[ORR_COUNT_SUBMISSIONS]++;
    for (guint i = 0; i < flight->commands->len; i++) {
        orr_op op = ((const OrrEncoded *)flight->commands->pdata[i])->op;
        machine->counters[ORR_COUNT_DISPATCHES] += op == ORR_OP_LAUNCH && !machine->dry_runs;
        machine->counters[ORR_COUNT_REPLAYS] += op == ORR_OP_REPLAY && !machine->dry_runs;
        machine->counters[ORR_COUNT_UPLOADS] += op == ORR_OP_UPLOAD;
        machine->counters[ORR_COUNT_DOWNLOADS] += op == ORR_OP_DOWNLOAD;
    }
}

static OrrCallKind call_kind_of(const GPtrArray *commands)
{
    static const OrrCallKind kinds[] = {
        [ORR_OP_LAUNCH] = ORR_CALL_LAUNCH,       [ORR_OP_UPLOAD] = ORR_CALL_COPY_ASYNC,
        [ORR_OP_DOWNLOAD] = ORR_CALL_COPY_ASYNC, [ORR_OP_COPY] = ORR_CALL_COPY_ASYNC,
        [ORR_OP_FILL] = ORR_CALL_FILL,           [ORR_OP_BIND] = ORR_CALL_LAUNCH,
        [ORR_OP_REPLAY] = ORR_CALL_GRAPH_LAUNCH};
    return commands->len > 1 ? ORR_CALL_LAUNCH : kinds[((OrrEncoded *)commands->pdata[0])->op];
}

static void log_submission(OrrMachine *machine, const Submission *submission)
{
    OrrJournal *journal = &machine->journal;
    const OrrFlight *flight = submission->flight;
    const OrrProgram *capture = submission->capture;
    OrrBatch row = {flight->call, orr_line_row(machine, submission->line),
                    orr_journal_name(journal, submission->options->label), 0};
    row.outcome = orr_journal_name(journal, flight->crashed ? "indeterminate" : "submitted");
    orr_journal_put(journal, ORR_TABLE_BATCH, flight->batch, &row);
    journal->call.item.kind = (uint8_t)call_kind_of(flight->commands);
    journal->call.item.stream = row.stream;

    g_autofree char *text = orr_batch_text(flight->commands, submission->options, capture != NULL);
    orr_journal_note(journal, flight->call, "submission", NULL, text, flight->batch);
    if (submission->merged)
        orr_journal_note(journal, flight->call, "merge", NULL, NULL, submission->merged);
    if (capture) {
        g_autofree char *rebound = orr_program_text(capture);
        orr_journal_note(journal, flight->call, "capture",
                         orr_names_text(journal->names, capture->key), rebound,
                         capture->segments->len);
    }
}

/* Sends a batch that was admitted. Unless `keep` is set, its flight may be gone afterwards. */
static void send_batch(orr_sim *sim, Submission *submission, bool keep)
{
    OrrMachine *machine = &sim->machine;
    OrrLine *line = submission->line;
    OrrFlight *flight = submission->flight;
    const orr_batch *options = submission->options;
    flight->call = orr_journal_call(&machine->journal);
    flight->batch = orr_journal_next(&machine->journal, ORR_TABLE_BATCH);
    flight->timing = options->timing;
    flight->attributed = options->needs_attribution || options->timing == ORR_TIMING_KERNEL ||
                         options->timing == ORR_TIMING_VERIFICATION;
    flight->request_count = options->request_count;
    flight->requests = g_new(uint64_t, options->request_count);
    for (size_t i = 0; i < options->request_count; i++)
        flight->requests[i] = options->requests[i];
    line->crashed = flight->crashed = flight->in_doubt =
        orr_machine_switch(machine, ORR_SUBMIT_CRASHES);
    flight->doomed = orr_sim_probed(sim, ORR_PROBE_FENCE);
    if (!flight->mark->fence) {
        flight->released = !keep || flight->crashed;
        if (!flight->crashed)
            orr_flight_number(flight);
    }
    if (options->step)
        orr_ranges_set(&line->unit->steps, options->step - 1, options->step, 1);

    count_commands(machine, flight);
    if (machine->journal.sink)
        log_submission(machine, submission);
    compile_launches(sim, flight);
    if (submission->capture) {
        OrrProgram *program = g_steal_pointer(&submission->capture);
        g_hash_table_insert(line->unit->programs,
                            (char *)orr_names_text(machine->journal.names, program->key), program);
    }
    orr_host_work(machine, orr_machine_cost(machine, line->unit->description.costs.submit_ns));
    orr_line_submit(line, flight);
    orr_host_work(machine, 0);
}

static orr_status find_flight(orr_sim *sim, orr_fence reserved, OrrFlight **out_flight)
{
    if (!reserved.id) {
        *out_flight = orr_flight_new(&sim->machine);
        return ORR_OK;
    }
    ORR_TRY(orr_sim_flight(sim, reserved, ORR_FREED, out_flight));
    if ((*out_flight)->mark->line)
        return ORR_REFUSE(sim->problem, ORR_INVALID,
                          "fence %" PRIu64 " has a batch already; reserve another", reserved.id);
    return ORR_OK;
}

/* Takes `commands` and `capture`. */
static orr_status submit_list(orr_sim *sim, OrrLine *line, GPtrArray *commands, OrrProgram *capture,
                              const orr_batch *options, orr_fence *out_fence)
{
    OrrMachine *machine = &sim->machine;
    Submission submission = {line, options, capture, NULL, 0};
    orr_status status = orr_require_input(options, sizeof *options, "`batch`", sim->problem);
    if (status == ORR_OK)
        status = find_flight(sim, options->fence, &submission.flight);
    if (status != ORR_OK) {
        g_ptr_array_unref(commands);
    } else {
        submission.flight->commands = commands;
        if ((status = admit(sim, &submission)) != ORR_OK)
            orr_flight_withdraw(submission.flight);
    }
    if (status != ORR_OK) {
        g_clear_pointer(&submission.capture, orr_program_free);
        sim->problem->error.retryable = status == ORR_NOT_SUBMITTED;
        return status;
    }

    send_batch(sim, &submission, out_fence != NULL);
    if (line->crashed)
        return ORR_REFUSE(sim->problem, ORR_INDETERMINATE,
                          "the submit crashed, and the batch may have run; recover %s, and do not "
                          "try it again",
                          orr_line_title(line).text);
    if (out_fence)
        *out_fence = (orr_fence){submission.flight->mark->fence, machine->fences.owner};
    if (!orr_machine_switch(machine, ORR_DRIFT_AT_SUBMIT))
        return ORR_OK;
    machine->faults.drifted = true;
    return ORR_REFUSE(sim->problem, ORR_CONTRACT,
                      "the device's description changed during the submit; wait for its fence "
                      "before reusing its buffers");
}

static orr_status submit(orr_sim *sim, orr_stream stream, const orr_batch *batch,
                         orr_fence *out_fence)
{
    OrrLine *line = NULL;
    ORR_TRY(orr_sim_line(sim, stream, &line));
    GPtrArray *commands = line->encoded ? g_steal_pointer(&line->encoded) : orr_encoded_list_new();
    sim->captures -= line->capture != NULL;
    orr_status status = submit_list(sim, line, commands, g_steal_pointer(&line->capture),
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

static orr_status dispatch(orr_sim *sim, orr_stream stream, const orr_command *command,
                           orr_fence *out_fence)
{
    OrrLine *line = NULL;
    OrrEncoded *encoded = NULL;
    ORR_TRY(encode_for(sim, stream, command, &line, &encoded));
    GPtrArray *commands = g_ptr_array_new_full(1, (GDestroyNotify)orr_encoded_unref);
    g_ptr_array_add(commands, encoded);
    return submit_list(sim, line, commands, NULL, &(orr_batch){0}, out_fence);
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
    times->device_ns = orr_fence_report(flight).elapsed_ns;
    times->wait_ns = orr_machine_now(machine) - flight->submitted_ns;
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
    orr_dispatch_times times = {.enqueue_ns = flight->submitted_ns - start_ns};
    if (status == ORR_OK)
        status = time_flight(sim, flight, &times);
    orr_fence_let_go(flight);
    return status != ORR_OK ? status : orr_sim_give(sim, out_times, &times, sizeof times);
}

orr_status orr_dispatch_timed(orr_sim *sim, orr_stream stream, const orr_command *command,
                              orr_dispatch_times *out_times)
{
    return ORR_CALL(sim, ORR_CALL_LAUNCH, dispatch_timed(sim, stream, command, out_times));
}
