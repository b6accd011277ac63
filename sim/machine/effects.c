/* Kernels and transfers on real bytes, and the spreading of failures. */
#include "sim/machine/effects.h"

#include "sim/machine/fence.h"

#include <string.h>

static void set_taint(OrrMachine *machine, const OrrOperand *operand, OrrFailure *failure)
{
    orr_taint_set(&machine->failures, &operand->buffer->taint, operand->offset, operand->bytes,
                  failure);
}

static void taint_writes(OrrMachine *machine, const OrrEncoded *command, OrrFailure *failure)
{
    for (size_t i = 0; i < command->operand_count; i++)
        if (command->operands[i].writes)
            set_taint(machine, &command->operands[i], failure);
}

static OrrFailure *unwritten_input(const OrrMachine *machine, const OrrEncoded *command)
{
    for (size_t i = 0; i < command->operand_count; i++) {
        const OrrOperand *operand = &command->operands[i];
        OrrFailure *root = operand->reads
                               ? orr_taint_first(&machine->failures, &operand->buffer->taint,
                                                 operand->offset, operand->bytes)
                               : NULL;
        if (root)
            return root;
    }
    return NULL;
}

bool orr_effects_possible(const OrrPiece *piece)
{
    return piece->command->op != ORR_OP_LAUNCH ||
           (!piece->uncompiled && !unwritten_input(piece->flight->machine, piece->command));
}

void orr_effect_upload(OrrMachine *machine, const OrrOperand *operand, const void *from)
{
    if (operand->no_data)
        orr_bytes_fill(&operand->buffer->bytes, operand->offset, operand->bytes, 0);
    else
        orr_bytes_write(&operand->buffer->bytes, operand->offset, operand->bytes, from);
    set_taint(machine, operand, NULL);
}

void orr_effect_download(OrrMachine *machine, const OrrOperand *operand, void *to)
{
    if (to)
        orr_bytes_read(&operand->buffer->bytes, operand->offset, operand->bytes, to);
    orr_faults_spoil_readback(&machine->faults, to, operand->bytes);
}

/* Where to describe a flight's first failed launch; NULL if it has had one already. */
static OrrProblem *first_launch_failure(OrrFlight *flight)
{
    return flight->launch_failure ? NULL : (flight->launch_failure = g_new0(OrrProblem, 1));
}

static void skip(OrrFlight *flight, const OrrEncoded *command, OrrFailure *root)
{
    OrrMachine *machine = flight->machine;
    const char *name = orr_names_text(machine->journal.names, command->name);
    orr_failure_count_skip(root, name);
    orr_windows_spoil(&machine->windows, root);
    orr_journal_note(&machine->journal, flight->call, "skip", name, root->message, root->id);
    OrrProblem *problem = first_launch_failure(flight);
    if (problem) {
        orr_problem_set(problem, ORR_UNWRITTEN, 0, 0,
                        "kernel '%s' did not run, since its input was never written. The cause: %s",
                        name, root->message);
        orr_problem_blame(problem, &root, 1);
    }
    root->holds++;
    taint_writes(machine, command, root);
    orr_failure_drop(&machine->failures, root, 1);
}

static void abort_kernel(OrrFlight *flight, const OrrEncoded *command, const char *why, int code)
{
    OrrMachine *machine = flight->machine;
    const char *name = orr_names_text(machine->journal.names, command->name);
    g_autofree char *message = g_strdup_printf("kernel '%s' %s (code %d)", name, why, code);
    orr_journal_note(&machine->journal, flight->call, "abort", name, message, code);
    OrrProblem *problem = first_launch_failure(flight);
    if (problem)
        orr_problem_copy(problem, &(orr_error){.kind = ORR_DISPATCH,
                                               .message = message,
                                               .has_native_code = true,
                                               .native_code = code});
    OrrFailure *failure = orr_failure_new(&machine->failures, ORR_DISPATCH, message);
    for (size_t i = 0; i < command->operand_count; i++) {
        const OrrOperand *operand = &command->operands[i];
        if (operand->writes)
            orr_taint_add(&machine->failures, &operand->buffer->taint, operand->offset,
                          operand->bytes, failure);
    }
    orr_failure_drop(&machine->failures, failure, 1);
}

static orr_access access_of(const OrrOperand *operand)
{
    if (operand->reads && operand->writes)
        return ORR_READ_WRITE;
    return operand->reads ? ORR_READ : ORR_WRITE;
}

/* False if it aborted. */
static bool call_kernel(OrrFlight *flight, const OrrEncoded *command, orr_work work)
{
    OrrMachine *machine = flight->machine;
    size_t count = command->operand_count;
    g_autofree orr_argument *arguments = g_new(orr_argument, count + 1);
    for (size_t i = 0; i < count; i++) {
        const OrrOperand *operand = &command->operands[i];
        OrrBytes *bytes = &operand->buffer->bytes;
        if (!orr_bytes_reserve(bytes)) {
            abort_kernel(flight, command, "binds more than the host has room for", -1);
            return false;
        }
        void *data = orr_bytes_map(bytes, operand->offset, operand->bytes, operand->writes);
        arguments[i] =
            (orr_argument){data, operand->bytes, access_of(operand), operand->tensor_map};
    }
    if (command->data) {
        gsize size = 0;
        const void *metadata = g_bytes_get_data(command->data, &size);
        arguments[count++] = (orr_argument){(void *)metadata, size, ORR_READ, false};
    }
    orr_kernel_call call = {.size = sizeof call,
                            .name = orr_names_text(machine->journal.names, command->name),
                            .arguments = arguments,
                            .argument_count = count,
                            .node = command->node,
                            .participants = work.participants,
                            .tokens = work.tokens};
    memcpy(call.grid, command->grid, sizeof call.grid);
    machine->running_call = flight->call;
    int code = command->kernel.function(&call, command->kernel.data);
    if (code)
        abort_kernel(flight, command, "aborted", code);
    return code == 0;
}

static void launch(OrrPiece *piece, const OrrEncoded *command, orr_work work)
{
    OrrMachine *machine = piece->flight->machine;
    if (piece->uncompiled) {
        taint_writes(machine, command, piece->uncompiled);
        orr_failure_drop(&machine->failures, g_steal_pointer(&piece->uncompiled), 1);
        return;
    }
    OrrFailure *root = unwritten_input(machine, command);
    if (root)
        skip(piece->flight, command, root);
    else if (!command->kernel.function || call_kernel(piece->flight, command, work))
        taint_writes(machine, command, NULL);
}

static void upload(OrrMachine *machine, const OrrEncoded *command)
{
    const uint8_t *data = command->data ? g_bytes_get_data(command->data, NULL) : NULL;
    for (size_t i = 0; i < command->operand_count; i++) {
        orr_effect_upload(machine, &command->operands[i], data);
        if (!command->operands[i].no_data)
            data += command->operands[i].bytes;
    }
}

static void download(OrrFlight *flight, const OrrEncoded *command)
{
    OrrProblem problem = {0};
    if (orr_operands_check_written(&flight->machine->failures, command->operands, 1, &problem))
        orr_flight_fail(flight, &problem.error);
    else
        orr_effect_download(flight->machine, command->operands, command->to);
    orr_problem_clear(&problem);
}

static void copy(OrrFlight *flight, const OrrOperand *to, const OrrOperand *from)
{
    if (orr_bytes_copy(&to->buffer->bytes, to->offset, &from->buffer->bytes, from->offset,
                       to->bytes))
        orr_taint_copy(&flight->machine->failures, &to->buffer->taint, to->offset,
                       &from->buffer->taint, from->offset, to->bytes);
    else
        orr_flight_fail(flight,
                        &(orr_error){.kind = ORR_OOM,
                                     .message = "the host has no address space for the "
                                                "destination of a copy; use a smaller one"});
}

static void apply(OrrPiece *piece, const OrrEncoded *command, orr_work work)
{
    OrrFlight *flight = piece->flight;
    const OrrOperand *first = command->operands;
    switch (command->op) {
    case ORR_OP_LAUNCH:
        launch(piece, command, work);
        break;
    case ORR_OP_DOWNLOAD:
        download(flight, command);
        break;
    case ORR_OP_COPY:
        copy(flight, first, first + 1);
        break;
    case ORR_OP_FILL:
        orr_bytes_fill(&first->buffer->bytes, first->offset, first->bytes, command->value);
        set_taint(flight->machine, first, NULL);
        break;
    default:
        upload(flight->machine, command);
    }
}

void orr_effects_apply(OrrPiece *piece)
{
    const OrrEncoded *outer = piece->flight->commands->pdata[piece->index];
    size_t count = 0;
    OrrEncoded *const *parts = orr_encoded_parts(&piece->command, &count);
    for (size_t i = 0; i < count; i++)
        apply(piece, parts[i], orr_encoded_work(outer, parts[i]));
}
