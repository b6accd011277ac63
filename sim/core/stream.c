/* Queueing a batch: its causes, its tasks and their rows.
 *
 * A batch is queued once all that it waits for has been. That is at its submission, unless it is
 * behind a reserved fence; so ids, dependencies and races are always worked out in an order that
 * the run obeys. */
#include "sim/core/stream.h"

#include "sim/core/effects.h"
#include "sim/core/fence.h"
#include "sim/core/races.h"

OrrLine *orr_line_new(OrrMachine *machine, OrrUnit *unit, const char *name)
{
    OrrLine *line = g_new(OrrLine, 1);
    *line = (OrrLine){.number = machine->lines->len,
                      .name = g_strdup(name),
                      .unit = unit,
                      .idle_since_ns = ORR_NULL};
    g_ptr_array_add(machine->lines, line);
    g_array_set_size(machine->host_knowledge, machine->lines->len);
    return line;
}

void orr_line_discard(OrrLine *line)
{
    g_clear_pointer(&line->encoded, g_ptr_array_unref);
    g_clear_pointer(&line->capture, orr_program_free);
}

void orr_line_free(OrrLine *line)
{
    orr_line_discard(line);
    g_clear_pointer(&line->awaited, g_ptr_array_unref);
    g_queue_clear(&line->waiting);
    orr_mark_unref(line->tail);
    orr_knowledge_unref(line->knowledge);
    g_free(line->name);
    g_free(line);
}

OrrId orr_line_row(OrrMachine *machine, OrrLine *line)
{
    if (line->row)
        return line->row;
    bool direct = line == line->unit->direct;
    OrrStream row = {direct ? -1 : (int64_t)line->number, line->unit->ordinal + 1,
                     orr_journal_name(&machine->journal, line->name),
                     direct ? ORR_STREAM_DIRECT : ORR_STREAM_INDEPENDENT};
    return line->row = orr_journal_add(&machine->journal, ORR_TABLE_STREAM, &row);
}

OrrTitle orr_line_title(const OrrLine *line)
{
    return orr_title("stream", line->number, line->name);
}

void orr_line_await(OrrLine *line, OrrMark *mark)
{
    if (!line->awaited)
        line->awaited = g_ptr_array_new_with_free_func((GDestroyNotify)orr_mark_unref);
    g_ptr_array_add(line->awaited, orr_mark_ref(mark));
}

static size_t jobs_of(const OrrMachine *machine, const OrrEncoded *command)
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
        flight->job_count += jobs_of(flight->machine, commands->pdata[i]);
    OrrJob *job = flight->jobs = g_new(OrrJob, flight->job_count);
    for (guint i = 0; i < commands->len; i++) {
        OrrEncoded *command = commands->pdata[i];
        bool split = command->op == ORR_OP_REPLAY && !command->replayed.whole;
        for (size_t k = 0, count = jobs_of(flight->machine, command); k < count; k++)
            *job++ = (OrrJob){.command = split ? command->replayed.parts->pdata[k] : command,
                              .flight = flight,
                              .index = i,
                              .span = ORR_NO_SPAN,
                              .start = ORR_MOMENT_INIT,
                              .end = ORR_MOMENT_INIT};
    }
}

void orr_flight_visit(OrrFlight *flight, OrrOperandVisitor visit, void *data)
{
    for (const OrrJob *job = flight->jobs; job < flight->jobs + flight->job_count; job++) {
        size_t count = 0;
        OrrEncoded *const *parts = orr_encoded_parts(&job->command, &count);
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < parts[i]->operand_count; k++)
                visit(flight, &parts[i]->operands[k], data);
    }
}

void orr_line_record(OrrMachine *machine, OrrLine *line, OrrId id, OrrCommandRow *row,
                     const OrrOperand *operands, size_t count)
{
    row->item.recorded = row->span;
    row->item.stream = orr_line_row(machine, line);
    row->call = row->item.call;
    row->segment = row->item.segment;
    row->host_memory = row->item.host_memory;
    row->peer_wait_ns = ORR_NULL;
    row->idle_ns =
        line->idle_since_ns == ORR_NULL ? ORR_NULL : row->span.start_ns - line->idle_since_ns;
    line->idle_since_ns = row->span.end_ns;
    orr_journal_put(&machine->journal, ORR_TABLE_COMMAND, id, row);
    for (size_t i = 0; i < count; i++) {
        const OrrOperand *operand = &operands[i];
        orr_journal_add(&machine->journal, ORR_TABLE_BINDING,
                        &(OrrBinding){operand->no_offset ? ORR_NULL : (int64_t)operand->offset,
                                      (int64_t)operand->bytes, id, operand->buffer->id, (int32_t)i,
                                      operand->reads, operand->writes});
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

static void record_job(const OrrJob *job)
{
    static const uint8_t kinds[] = {
        [ORR_OP_LAUNCH] = ORR_COMMAND_KERNEL,     [ORR_OP_UPLOAD] = ORR_COMMAND_UPLOAD,
        [ORR_OP_DOWNLOAD] = ORR_COMMAND_DOWNLOAD, [ORR_OP_COPY] = ORR_COMMAND_COPY,
        [ORR_OP_FILL] = ORR_COMMAND_FILL,         [ORR_OP_BIND] = ORR_COMMAND_COPY,
        [ORR_OP_REPLAY] = ORR_COMMAND_SEGMENT};
    const OrrFlight *flight = job->flight;
    const OrrEncoded *command = job->command;
    bool computes = command->op == ORR_OP_LAUNCH || command->op == ORR_OP_REPLAY;
    OrrCommandRow row = {
        .item = {.bytes = computes ? ORR_NULL : (int64_t)orr_encoded_bytes(command),
                 .name = command->name,
                 .call = flight->call,
                 .batch = flight->batch,
                 .segment = job->segment,
                 .geometry = geometry_of(&flight->machine->journal, command),
                 .kind = kinds[command->op]},
        .span = job->span,
        .cause = (uint8_t)job->start.cause};
    if (command->op == ORR_OP_UPLOAD || command->op == ORR_OP_DOWNLOAD)
        row.item.host_memory =
            command->pageable ? ORR_HOST_MEMORY_PAGEABLE : ORR_HOST_MEMORY_PINNED;
    orr_line_record(flight->machine, flight->mark->line, job->id, &row, command->operands,
                    command->operand_count);
}

static void job_started(OrrTask *task)
{
    OrrJob *job = task->data;
    if (!orr_effects_possible(job))
        orr_wait_begin(&task->wait, job->start.at_ns);
}

static void job_ending(OrrTask *task)
{
    OrrJob *job = task->data;
    OrrFlight *flight = job->flight;
    job->span = (OrrSpan){job->start.at_ns, orr_runtime_now(task->runtime)};
    orr_effects_apply(job);
    if (flight->machine->journal.sink)
        record_job(job);

    /* This may free the flight. Its mark lives on, as its stream's tail or in its successor. */
    if (job == flight->jobs + flight->job_count - 1)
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
    const OrrCosts *costs = &flight->mark->line->unit->description.costs;
    if (flight->after)
        follow(machine, task, &flight->after->moment, flight->after->command,
               ORR_CAUSE_STREAM_ORDER, orr_machine_cost(machine, costs->gap_ns));
    for (guint i = 0; flight->awaited && i < flight->awaited->len; i++) {
        OrrMark *mark = flight->awaited->pdata[i];
        if (mark->command)
            follow(machine, task, &mark->moment, mark->command, ORR_CAUSE_STREAM_WAIT, 0);
    }
}

static OrrId segment_of(OrrMachine *machine, const OrrJob *job, const OrrEncoded *replay)
{
    if (job > job->flight->jobs && job[-1].index == job->index)
        return job[-1].segment;
    const OrrReplayed *replayed = &replay->replayed;
    OrrSegment item = {replayed->fingerprint, replayed->program, (int32_t)replayed->ordinal,
                       (int32_t)job->index};
    return orr_journal_add(&machine->journal, ORR_TABLE_SEGMENT, &(OrrSegmentRow){.item = item});
}

static void queue_job(OrrJob *job, OrrTime latency_ns)
{
    static const OrrTaskHooks hooks = {job_started, job_ending};
    OrrFlight *flight = job->flight;
    OrrMachine *machine = flight->machine;
    const OrrCosts *costs = &flight->mark->line->unit->description.costs;
    const OrrEncoded *outer = flight->commands->pdata[job->index];
    if (outer->op == ORR_OP_REPLAY)
        job->segment = segment_of(machine, job, outer);

    OrrTask *task = orr_task_new(&machine->runtime);
    task->id = job->id = orr_journal_next(&machine->journal, ORR_TABLE_COMMAND);
    uint32_t tokens = orr_encoded_work(outer, job->command).tokens;
    task->duration_ns = orr_machine_cost(machine, orr_encoded_duration(job->command, tokens));
    task->start = &job->start;
    task->end = job == flight->jobs + flight->job_count - 1 ? &flight->mark->moment : &job->end;
    task->hooks = &hooks;
    task->data = job;

    orr_wait_begin(&task->wait, 0);
    orr_wait_until(&task->wait, orr_time_after(flight->submitted_ns, latency_ns), ORR_CAUSE_LAUNCH);
    orr_journal_depend(&machine->journal, ORR_CAUSE_LAUNCH,
                       orr_point(ORR_POINT_CALL_END, flight->call),
                       orr_point(ORR_POINT_COMMAND_START, job->id), latency_ns);
    if (job == flight->jobs) {
        follow_marks(flight, task);
    } else {
        OrrTime gap_ns = job[-1].index == job->index ? costs->graph_gap_ns : costs->gap_ns;
        follow(machine, task, &job[-1].end, job[-1].id, ORR_CAUSE_STREAM_ORDER,
               orr_machine_cost(machine, gap_ns));
    }
    orr_task_submit(task);
}

static void queue_flight(OrrFlight *flight)
{
    OrrMachine *machine = flight->machine;
    OrrLine *line = flight->mark->line;
    OrrTime latency_ns = orr_machine_cost(machine, line->unit->description.costs.latency_ns);
    for (size_t i = 0; i < flight->job_count; i++)
        queue_job(&flight->jobs[i], latency_ns);
    flight->mark->waiting = NULL;
    flight->mark->command = flight->jobs[flight->job_count - 1].id;
    if (machine->tracks_races)
        orr_races_check(flight);
}

/* The first thing that keeps a flight from being queued, or NULL. */
static const OrrMark *obstacle_of(const OrrFlight *flight)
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
    for (guint i = 0; i < machine->stuck_lines->len;) {
        OrrLine *line = machine->stuck_lines->pdata[i];
        if (obstacle_of(g_queue_peek_head(&line->waiting))) {
            i++;
            continue;
        }
        queue_flight(g_queue_pop_head(&line->waiting));
        if (g_queue_is_empty(&line->waiting))
            g_ptr_array_remove_index(machine->stuck_lines, i);
        i = 0;
    }
}

static void clear_mark(void *mark)
{
    orr_mark_unref(*(OrrMark **)mark);
}

void orr_buffer_forget_use(OrrBuffer *buffer)
{
    if (!buffer->use)
        return;
    g_array_unref(buffer->use->marks);
    orr_touches_clear(&buffer->use->touches);
    g_clear_pointer(&buffer->use, g_free);
}

/* Makes the flight the last user of a buffer on its stream. */
static void note_use(OrrFlight *flight, const OrrOperand *operand, void *data G_GNUC_UNUSED)
{
    OrrBuffer *buffer = operand->buffer;
    if (!buffer->use) {
        buffer->use = g_new0(struct OrrBufferUse, 1);
        buffer->use->marks = g_array_new(FALSE, FALSE, sizeof(OrrMark *));
        g_array_set_clear_func(buffer->use->marks, clear_mark);
    }
    GArray *marks = buffer->use->marks;
    OrrMark *mark = orr_mark_ref(flight->mark);
    guint low = 0;
    for (guint high = marks->len; low < high;) {
        guint middle = (low + high) / 2;
        OrrMark **other = &g_array_index(marks, OrrMark *, middle);
        if ((*other)->line == mark->line) {
            orr_mark_unref(*other);
            *other = mark;
            return;
        }
        if ((*other)->line->number < mark->line->number)
            low = middle + 1;
        else
            high = middle;
    }
    g_array_insert_val(marks, low, mark);
}

void orr_line_submit(OrrLine *line, OrrFlight *flight)
{
    OrrMachine *machine = flight->machine;
    OrrMark *mark = flight->mark;
    bool awaited = mark->references > 1;
    mark->line = line;
    flight->submitted_ns = orr_machine_now(machine);
    flight->link.data = flight;
    g_queue_push_tail_link(&line->unsettled, &flight->link);

    if (!flight->job_count) {
        orr_moment_reach(&machine->runtime, &mark->moment, 0);
        orr_flight_end(flight);
    } else {
        flight->after = line->tail;
        flight->awaited = g_steal_pointer(&line->awaited);
        line->tail = orr_mark_ref(mark);
        mark->waiting = flight;
        orr_flight_hold(flight, true);
        orr_flight_visit(flight, note_use, NULL);
        if (!obstacle_of(flight)) {
            queue_flight(flight);
        } else {
            if (g_queue_is_empty(&line->waiting))
                g_ptr_array_add(machine->stuck_lines, line);
            g_queue_push_tail(&line->waiting, flight);
        }
    }
    if (awaited)
        queue_what_was_stuck(machine);
}

/* The batch that holds up a waiting mark's whole stream. */
static OrrFlight *first_in_line(const OrrMark *mark)
{
    return g_queue_peek_head(&mark->line->waiting);
}

char *orr_mark_explain(OrrMachine *machine, const OrrMark *mark)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    bool reported = false;
    while (mark->line && g_hash_table_add(met, mark->line)) {
        OrrFlight *flight = first_in_line(mark);
        reported |= flight->deadlocked;
        flight->deadlocked = true;
        const OrrMark *obstacle = obstacle_of(flight);
        g_string_append_printf(text, "%s%s%s waits for fence %u", text->len ? ", which is on " : "",
                               orr_line_title(mark->line).text, text->len ? ", which" : "",
                               obstacle->fence);
        mark = obstacle;
    }
    if (mark->line)
        g_string_append_printf(text,
                               ", which is on %s: a cycle. Drop one of these waits, or submit the "
                               "batch that is waited for ahead of it",
                               orr_line_title(mark->line).text);
    else if (text->len)
        g_string_append(text, ", which has no batch. Submit one with that fence");
    else
        g_string_append_printf(text, "fence %u has no batch. Submit one with it", mark->fence);

    if (g_hash_table_size(met) && !reported &&
        orr_journal_count_hazard(&machine->journal, ORR_HAZARD_DEADLOCK))
        orr_journal_list_hazard(&machine->journal, ORR_HAZARD_DEADLOCK, "%s", text->str);
    return g_string_free(text, FALSE);
}
