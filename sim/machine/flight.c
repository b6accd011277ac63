/* Queueing a batch: its causes, its tasks and their rows.
 *
 * A batch is queued once all that it waits for has been. That is at its submission, unless it is
 * behind a reserved fence; so ids, dependencies and races are always worked out in an order that
 * the run obeys. */
#include "sim/machine/flight.h"

#include "sim/machine/effects.h"
#include "sim/machine/fence.h"
#include "sim/machine/races.h"
#include "sim/machine/stream.h"

static size_t pieces_of(const OrrMachine *machine, const OrrEncoded *command)
{
    bool replay = command->op == ORR_OP_REPLAY;
    if (machine->dry_runs && (replay || command->op == ORR_OP_LAUNCH))
        return 0;
    return replay && !command->replayed.whole ? command->replayed.parts->len : 1;
}

void orr_flight_plan(OrrFlight *flight)
{
    const GPtrArray *commands = flight->commands;
    for (guint i = 0; i < commands->len; i++)
        flight->piece_count += pieces_of(flight->machine, commands->pdata[i]);
    OrrPiece *piece = flight->pieces = g_new(OrrPiece, flight->piece_count);
    for (guint i = 0; i < commands->len; i++) {
        OrrEncoded *command = commands->pdata[i];
        bool split = command->op == ORR_OP_REPLAY && !command->replayed.whole;
        for (size_t k = 0, count = pieces_of(flight->machine, command); k < count; k++)
            *piece++ = (OrrPiece){.command = split ? command->replayed.parts->pdata[k] : command,
                                  .flight = flight,
                                  .index = i,
                                  .span = ORR_NO_SPAN,
                                  .start = ORR_MOMENT_INIT,
                                  .end = ORR_MOMENT_INIT};
    }
}

void orr_flight_visit(OrrFlight *flight, OrrOperandVisitor visit, void *data)
{
    for (const OrrPiece *piece = flight->pieces; piece < flight->pieces + flight->piece_count;
         piece++) {
        size_t count = 0;
        OrrEncoded *const *parts = orr_encoded_parts(&piece->command, &count);
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < parts[i]->operand_count; k++)
                visit(flight, &parts[i]->operands[k], data);
    }
}

static OrrId geometry_of(OrrJournal *journal, const OrrEncoded *command)
{
    if (!command->grid[0] && !command->group[0] && !command->shared_bytes)
        return 0;
    OrrGeometry geometry = {.shared_bytes = (int32_t)MIN(command->shared_bytes, INT32_MAX),
                            .registers = ORR_NULL32};
    for (int axis = 0; axis < 3; axis++) {
        uint32_t grid = MIN(command->grid[axis], INT32_MAX);
        uint32_t group = MIN(command->group[axis], INT32_MAX);
        geometry.grid[axis] = grid ? (int32_t)grid : ORR_NULL32;
        geometry.block[axis] = group ? (int32_t)group : ORR_NULL32;
    }
    return orr_journal_geometry(journal, &geometry);
}

static void record_piece(const OrrPiece *piece)
{
    static const uint8_t kinds[] = {
        [ORR_OP_LAUNCH] = ORR_COMMAND_KERNEL,     [ORR_OP_UPLOAD] = ORR_COMMAND_UPLOAD,
        [ORR_OP_DOWNLOAD] = ORR_COMMAND_DOWNLOAD, [ORR_OP_COPY] = ORR_COMMAND_COPY,
        [ORR_OP_FILL] = ORR_COMMAND_FILL,         [ORR_OP_BIND] = ORR_COMMAND_COPY,
        [ORR_OP_REPLAY] = ORR_COMMAND_SEGMENT};
    const OrrFlight *flight = piece->flight;
    const OrrEncoded *command = piece->command;
    bool computes = command->op == ORR_OP_LAUNCH || command->op == ORR_OP_REPLAY;
    OrrCommandRow row = {
        .item = {.bytes = computes ? ORR_NULL : (int64_t)orr_encoded_bytes(command),
                 .name = command->name,
                 .call = flight->call,
                 .batch = flight->batch,
                 .segment = piece->segment,
                 .geometry = geometry_of(&flight->machine->journal, command),
                 .kind = kinds[command->op]},
        .span = piece->span,
        .cause = (uint8_t)piece->start.cause};
    if (command->op == ORR_OP_UPLOAD || command->op == ORR_OP_DOWNLOAD)
        row.item.host_memory =
            command->pageable ? ORR_HOST_MEMORY_PAGEABLE : ORR_HOST_MEMORY_PINNED;
    orr_live_stream_record(flight->machine, flight->mark->stream, piece->id, &row,
                           command->operands, command->operand_count);
}

static void piece_started(OrrTask *task)
{
    OrrPiece *piece = task->data;
    if (!orr_effects_possible(piece))
        orr_wait_begin(&task->wait, piece->start.at_ns);
}

static void piece_ending(OrrTask *task)
{
    OrrPiece *piece = task->data;
    OrrFlight *flight = piece->flight;
    piece->span = (OrrSpan){piece->start.at_ns, orr_runtime_now(task->runtime)};
    orr_effects_apply(piece);
    if (flight->machine->journal.sink)
        record_piece(piece);

    /* This may free the flight. Its mark lives on, as its stream's tail or in its successor. */
    if (piece == flight->pieces + flight->piece_count - 1)
        orr_flight_end(flight);
}

static OrrPoint end_of(OrrId command)
{
    return orr_point(ORR_POINT_COMMAND_END, command);
}

/* Makes a task wait for the end of a command, and states that. */
static void follow(OrrMachine *machine, OrrTask *task, OrrMoment *end, OrrId command,
                   OrrCause cause, OrrTime lag_ns)
{
    orr_wait_for(&machine->runtime, &task->wait, end, lag_ns, cause);
    orr_journal_depend(&machine->journal, cause, end_of(command),
                       orr_point(ORR_POINT_COMMAND_START, task->id), lag_ns);
}

static void follow_marks(OrrFlight *flight, OrrTask *task)
{
    OrrMachine *machine = flight->machine;
    const OrrCosts *costs = &flight->mark->stream->device->description.costs;
    if (flight->after)
        follow(machine, task, &flight->after->moment, flight->after->command,
               ORR_CAUSE_STREAM_ORDER, orr_machine_cost(machine, costs->gap_ns));
    for (guint i = 0; flight->awaited && i < flight->awaited->len; i++) {
        OrrMark *mark = flight->awaited->pdata[i];
        if (mark->command)
            follow(machine, task, &mark->moment, mark->command, ORR_CAUSE_STREAM_WAIT, 0);
    }
}

static OrrId segment_of(OrrMachine *machine, const OrrPiece *piece, const OrrEncoded *replay)
{
    if (piece > piece->flight->pieces && piece[-1].index == piece->index)
        return piece[-1].segment;
    const OrrReplayed *replayed = &replay->replayed;
    OrrSegment item = {replayed->fingerprint, replayed->program, (int32_t)replayed->ordinal,
                       (int32_t)piece->index};
    return orr_journal_add(&machine->journal, ORR_TABLE_SEGMENT, &(OrrSegmentRow){.item = item});
}

static void queue_piece(OrrPiece *piece, OrrTime latency_ns)
{
    static const OrrTaskHooks hooks = {piece_started, piece_ending};
    OrrFlight *flight = piece->flight;
    OrrMachine *machine = flight->machine;
    const OrrCosts *costs = &flight->mark->stream->device->description.costs;
    const OrrEncoded *outer = flight->commands->pdata[piece->index];
    if (outer->op == ORR_OP_REPLAY)
        piece->segment = segment_of(machine, piece, outer);

    OrrTask *task = orr_task_new(&machine->runtime);
    task->id = piece->id = orr_journal_next(&machine->journal, ORR_TABLE_COMMAND);
    uint32_t tokens = orr_encoded_work(outer, piece->command).tokens;
    task->duration_ns = orr_machine_cost(machine, orr_encoded_duration(piece->command, tokens));
    task->start = &piece->start;
    task->end =
        piece == flight->pieces + flight->piece_count - 1 ? &flight->mark->moment : &piece->end;
    task->hooks = &hooks;
    task->data = piece;

    orr_wait_begin(&task->wait, 0);
    orr_wait_until(&task->wait, orr_time_after(flight->submitted_ns, latency_ns), ORR_CAUSE_LAUNCH);
    orr_journal_depend(&machine->journal, ORR_CAUSE_LAUNCH,
                       orr_point(ORR_POINT_CALL_END, flight->call),
                       orr_point(ORR_POINT_COMMAND_START, piece->id), latency_ns);
    if (piece == flight->pieces) {
        follow_marks(flight, task);
    } else {
        OrrTime gap_ns = piece[-1].index == piece->index ? costs->graph_gap_ns : costs->gap_ns;
        follow(machine, task, &piece[-1].end, piece[-1].id, ORR_CAUSE_STREAM_ORDER,
               orr_machine_cost(machine, gap_ns));
    }
    orr_task_submit(task);
}

static void queue_flight(OrrFlight *flight)
{
    OrrMachine *machine = flight->machine;
    OrrLiveStream *stream = flight->mark->stream;
    OrrTime latency_ns = orr_machine_cost(machine, stream->device->description.costs.latency_ns);
    for (size_t i = 0; i < flight->piece_count; i++)
        queue_piece(&flight->pieces[i], latency_ns);
    flight->mark->waiting = NULL;
    flight->mark->command = flight->pieces[flight->piece_count - 1].id;
    if (machine->tracks_races)
        orr_races_check(flight);
}

const OrrMark *orr_flight_obstacle(const OrrFlight *flight)
{
    if (flight->after && !orr_mark_queued(flight->after))
        return flight->after;
    for (guint i = 0; flight->awaited && i < flight->awaited->len; i++)
        if (!orr_mark_queued(flight->awaited->pdata[i]))
            return flight->awaited->pdata[i];
    return NULL;
}

static void queue_what_was_stuck(OrrMachine *machine)
{
    for (guint i = 0; i < machine->stuck_streams->len;) {
        OrrLiveStream *stream = machine->stuck_streams->pdata[i];
        if (orr_flight_obstacle(g_queue_peek_head(&stream->waiting))) {
            i++;
            continue;
        }
        queue_flight(g_queue_pop_head(&stream->waiting));
        if (g_queue_is_empty(&stream->waiting))
            g_ptr_array_remove_index(machine->stuck_streams, i);
        i = 0;
    }
}

static void note_use(OrrFlight *flight, const OrrOperand *operand, void *data G_GNUC_UNUSED)
{
    orr_buffer_note_use(operand->buffer, flight->mark);
}

void orr_flight_submit(OrrFlight *flight, OrrLiveStream *stream)
{
    OrrMachine *machine = flight->machine;
    OrrMark *mark = flight->mark;
    bool awaited = mark->references > 1;
    mark->stream = stream;
    flight->submitted_ns = orr_machine_now(machine);
    flight->link.data = flight;
    g_queue_push_tail_link(&stream->unsettled, &flight->link);

    if (!flight->piece_count) {
        orr_moment_reach(&machine->runtime, &mark->moment, 0);
        orr_flight_end(flight);
    } else {
        flight->after = stream->tail;
        flight->awaited = g_steal_pointer(&stream->awaited);
        stream->tail = orr_mark_ref(mark);
        mark->waiting = flight;
        orr_flight_hold(flight, true);
        orr_flight_visit(flight, note_use, NULL);
        if (!orr_flight_obstacle(flight)) {
            queue_flight(flight);
        } else {
            if (g_queue_is_empty(&stream->waiting))
                g_ptr_array_add(machine->stuck_streams, stream);
            g_queue_push_tail(&stream->waiting, flight);
        }
    }
    if (awaited)
        queue_what_was_stuck(machine);
}
