/* Blocking, and direct transfers. */
#include "sim/machine/host.h"

#include "sim/machine/collectives.h"
#include "sim/machine/deadlock.h"
#include "sim/machine/effects.h"
#include "sim/machine/memory.h"
#include "sim/machine/races.h"
#include "sim/machine/stream.h"
#include "sim/machine/thread.h"

/* Of a buffer that has been waited for. Without a limit, streams times transfers is quadratic. */
#define MOST_REMEMBERED_STREAMS 16

static const OrrMark *first_not_queued(OrrMark *const *marks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!orr_mark_queued(marks[i]))
            return marks[i];
    return NULL;
}

static orr_status refuse_wait(OrrMachine *machine, const OrrMark *not_queued)
{
    g_autofree char *why =
        not_queued ? orr_deadlock_explain(machine, not_queued) : orr_collectives_explain(machine);
    return ORR_REFUSE(&machine->problem, ORR_INDETERMINATE, "the wait can never end: %s", why);
}

/* The caller holds the marks. */
static orr_status block_on(OrrMachine *machine, OrrMark *const *marks, size_t count, OrrTime lag_ns)
{
    /* With one thread, nobody else could submit what is missing, so no time need pass. */
    if (machine->threads->len == 1 && first_not_queued(marks, count))
        return refuse_wait(machine, first_not_queued(marks, count));
    OrrWait *wait = orr_host_begin_wait(machine, 0);
    for (size_t i = 0; i < count; i++)
        if (marks[i]->command || !orr_mark_reached(marks[i]))
            orr_wait_for(&machine->runtime, wait, &marks[i]->moment, lag_ns, ORR_CAUSE_SYNC);
    if (!orr_host_block(machine, ORR_AWAITS_WORK))
        return refuse_wait(machine, first_not_queued(marks, count));
    for (size_t i = 0; i < count; i++)
        orr_races_tell_host(machine, marks[i]);
    return ORR_OK;
}

static void state_causes(OrrMachine *machine, OrrMark *const *marks, size_t count, OrrCause cause,
                         OrrPoint to, OrrTime lag_ns)
{
    for (size_t i = 0; i < count; i++)
        if (marks[i]->command)
            orr_journal_depend(&machine->journal, cause,
                               orr_point(ORR_POINT_COMMAND_END, marks[i]->command), to, lag_ns);
}

static orr_status wait_for_all(OrrMachine *machine, OrrMark *const *marks, size_t count,
                               OrrTime wake_ns)
{
    ORR_TRY(block_on(machine, marks, count, wake_ns));
    if (count)
        state_causes(machine, marks, count, ORR_CAUSE_SYNC,
                     orr_journal_call_point(&machine->journal, ORR_POINT_CALL_END), wake_ns);
    return ORR_OK;
}

orr_status orr_host_wait(OrrMachine *machine, OrrMark *mark, OrrTime wake_ns)
{
    orr_mark_ref(mark);
    orr_status status = wait_for_all(machine, &mark, 1, wake_ns);
    orr_mark_unref(mark);
    return status;
}

static void list_mark(void *mark, OrrCause cause G_GNUC_UNUSED, void *marks)
{
    g_ptr_array_add(marks, orr_mark_ref(mark));
}

orr_status orr_host_wait_for_stream(OrrMachine *machine, OrrLiveStream *stream)
{
    g_autoptr(GPtrArray) marks = orr_mark_list_new();
    if (stream->order.kind == ORR_STREAM_LEGACY)
        orr_stream_order_visit(&stream->order, list_mark, marks);
    else if (stream->order.tail)
        list_mark(stream->order.tail, ORR_CAUSE_STREAM_ORDER, marks);
    for (guint i = 0; stream->awaited && i < stream->awaited->len; i++)
        g_ptr_array_add(marks, orr_mark_ref(stream->awaited->pdata[i]));
    return wait_for_all(machine, (OrrMark **)marks->pdata, marks->len,
                        orr_host_wake_ns(machine, stream->device));
}

static GPtrArray *users_of(const OrrOperand *operands, size_t count)
{
    GPtrArray *marks = orr_mark_list_new();
    for (size_t i = 0; i < count; i++) {
        const struct OrrBufferUse *use = operands[i].buffer->use;
        for (guint k = 0; use && k < use->marks->len; k++)
            g_ptr_array_add(marks, orr_mark_ref(use->marks->pdata[k]));
    }
    return marks;
}

/* Work that has been waited for still matters to the next wait for its buffer, since a what-if may
 * drop the first wait, or move the thread that made it. So it is forgotten only where there is
 * much, and no other thread has queued more meanwhile. */
static void forget_users(const OrrOperand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct OrrBufferUse *use = operands[i].buffer->use;
        if (!use || use->marks->len <= MOST_REMEMBERED_STREAMS)
            continue;
        guint ended = 0;
        while (ended < use->marks->len && orr_mark_reached(use->marks->pdata[ended]))
            ended++;
        if (ended == use->marks->len)
            orr_buffer_forget_use(operands[i].buffer);
    }
}

/* Keeps the buffers and their memory across a block, in which another thread may free them. */
static void hold_buffers(const OrrOperand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        operands[i].buffer->references++;
        orr_machine_hold(operands[i].buffer);
    }
}

static void let_buffers_go(OrrMachine *machine, const OrrOperand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        orr_machine_let_go(machine, operands[i].buffer);
        orr_buffer_unref(operands[i].buffer);
    }
}

static OrrLiveDevice *device_of(const OrrMachine *machine, const OrrOperand *operand)
{
    return orr_machine_device(machine, operand->buffer->info.device);
}

orr_status orr_host_wait_for_buffers(OrrMachine *machine, const OrrOperand *operands, size_t count)
{
    g_autoptr(GPtrArray) marks = users_of(operands, count);
    if (!marks->len)
        return ORR_OK;
    hold_buffers(operands, count);
    orr_status status = wait_for_all(machine, (OrrMark **)marks->pdata, marks->len,
                                     orr_host_wake_ns(machine, device_of(machine, operands)));
    if (status == ORR_OK)
        forget_users(operands, count);
    for (size_t i = 0; status == ORR_OK && i < count; i++)
        if (operands[i].buffer->freed)
            status = ORR_REFUSE(&machine->problem, ORR_FREED,
                                "another thread freed %s during the wait; free it afterwards",
                                orr_buffer_title(operands[i].buffer).text);
    let_buffers_go(machine, operands, count);
    return status;
}

static void note_turn(OrrTask *task)
{
    orr_journal_note_turn(task->data, task);
}

/* Blocks while the bytes of command `id` wait for their engine, and move. Returns their start. */
static OrrMoment move_bytes(OrrMachine *machine, OrrLiveDevice *device, OrrId id,
                            const OrrDirect *transfer, uint64_t bytes)
{
    static const OrrTaskHooks hooks = {.started = note_turn};
    const OrrCostModel *costs = &device->description.costs;
    orr_op op = transfer->kind == ORR_COMMAND_DOWNLOAD ? ORR_OP_DOWNLOAD : ORR_OP_UPLOAD;
    OrrMoment start = ORR_MOMENT_INIT;
    OrrMoment end = ORR_MOMENT_INIT;
    OrrTask *task = orr_task_new(&machine->runtime);
    task->id = id;
    task->duration_ns =
        orr_machine_cost(machine, orr_cost_transfer_ns(costs, op, transfer->pageable, bytes));
    task->start = &start;
    task->end = &end;
    task->hooks = &hooks;
    task->data = &machine->journal;
    orr_engine_submit(orr_engine_for(&device->engines, costs, transfer->kind), task);
    orr_wait_for(&machine->runtime, orr_host_begin_wait(machine, 0), &end, 0, 0);
    orr_host_block(machine, ORR_AWAITS_WORK);
    return start;
}

/* Makes one transfer now. `previous` is the one before it in the same call, or 0. */
static OrrId transfer_one(OrrMachine *machine, const OrrOperand *operand, const OrrDirect *transfer,
                          OrrId previous)
{
    OrrJournal *journal = &machine->journal;
    OrrLiveDevice *device = device_of(machine, operand);
    bool down = transfer->kind == ORR_COMMAND_DOWNLOAD;
    OrrId id = orr_journal_next(journal, ORR_TABLE_COMMAND);
    OrrPoint start = orr_point(ORR_POINT_COMMAND_START, id);
    orr_journal_depend(journal, ORR_CAUSE_LAUNCH,
                       orr_journal_call_point(&machine->journal, ORR_POINT_CALL_START), start, 0);
    OrrLiveStream *stream = orr_host_direct_stream(machine, device);
    OrrId before = MAX(previous, stream->last_direct);
    if (before)
        orr_journal_depend(journal, ORR_CAUSE_STREAM_ORDER,
                           orr_point(ORR_POINT_COMMAND_END, before), start, 0);
    stream->last_direct = id;

    OrrCommandRow row = {.item = {.bytes = (int64_t)operand->bytes,
                                  .name = orr_journal_name(journal, transfer->name),
                                  .call = orr_journal_call(journal),
                                  .kind = (uint8_t)transfer->kind,
                                  .host_memory = transfer->pageable ? ORR_HOST_MEMORY_PAGEABLE
                                                                    : ORR_HOST_MEMORY_PINNED},
                         .span.start_ns = orr_machine_now(machine),
                         .cause = ORR_CAUSE_LAUNCH};
    if (row.span.start_ns > journal->thread->call.span.start_ns)
        row.cause = previous ? ORR_CAUSE_STREAM_ORDER : ORR_CAUSE_STREAM_WAIT;
    OrrMoment started = move_bytes(machine, device, id, transfer, operand->bytes);
    row.span.start_ns = started.at_ns;
    if (started.cause)
        row.cause = (uint8_t)started.cause;
    if (down)
        orr_effect_download(machine, operand, transfer->to);
    else
        orr_effect_upload(machine, operand, transfer->from);
    row.span.end_ns = orr_machine_now(machine);
    if (journal->sink)
        orr_live_stream_record(machine, stream, id, &row, operand, 1);
    return id;
}

static orr_status transfer_all(OrrMachine *machine, const OrrOperand *operands,
                               const OrrDirect *transfers, size_t count)
{
    g_autoptr(GPtrArray) users = users_of(operands, count);
    OrrMark *const *marks = (OrrMark **)users->pdata;
    OrrTime wake_ns = orr_host_wake_ns(machine, device_of(machine, operands));
    ORR_TRY(block_on(machine, marks, users->len, wake_ns));
    forget_users(operands, count);
    if (transfers->kind == ORR_COMMAND_DOWNLOAD &&
        orr_operands_check_written(&machine->failures, operands, count, &machine->problem)) {
        if (users->len)
            state_causes(machine, marks, users->len, ORR_CAUSE_SYNC,
                         orr_journal_call_point(&machine->journal, ORR_POINT_CALL_END), wake_ns);
        return ORR_UNWRITTEN;
    }

    OrrId first = machine->journal.counts[ORR_TABLE_COMMAND] + 1;
    OrrId last = 0;
    state_causes(machine, marks, users->len, ORR_CAUSE_STREAM_WAIT,
                 orr_point(ORR_POINT_COMMAND_START, first), wake_ns);
    for (size_t i = 0; i < count; i++)
        last = transfer_one(machine, &operands[i], &transfers[i], last);
    orr_journal_depend(&machine->journal, ORR_CAUSE_SYNC, orr_point(ORR_POINT_COMMAND_END, last),
                       orr_journal_call_point(&machine->journal, ORR_POINT_CALL_END), 0);
    return ORR_OK;
}

orr_status orr_host_transfer(OrrMachine *machine, const OrrOperand *operands,
                             const OrrDirect *transfers, size_t count)
{
    hold_buffers(operands, count);
    orr_status status = transfer_all(machine, operands, transfers, count);
    let_buffers_go(machine, operands, count);
    return status;
}
