/* Blocking, and direct transfers. */
#include "sim/machine/host.h"

#include "sim/machine/effects.h"
#include "sim/machine/races.h"
#include "sim/machine/stream.h"

void orr_host_work(OrrMachine *machine, OrrTime ns)
{
    orr_queue_run_until(&machine->runtime.queue, orr_time_after(orr_machine_now(machine), ns));
}

static void wake(void *woken)
{
    *(bool *)woken = true;
}

/* Runs events until a wait has ended, and those that are due at that same instant. */
static void block(OrrMachine *machine, OrrWait *wait)
{
    OrrTime from_ns = orr_machine_now(machine);
    bool woken = false;
    orr_wait_then(&machine->runtime, wait, wake, &woken);
    while (!woken && orr_queue_step(&machine->runtime.queue))
        continue;
    orr_host_work(machine, 0);
    machine->journal.call.blocked_ns += orr_machine_now(machine) - from_ns;
}

static void block_for(OrrMachine *machine, OrrTime ns)
{
    OrrWait wait;
    orr_wait_begin(&wait, orr_time_after(orr_machine_now(machine), ns));
    block(machine, &wait);
}

static orr_status block_on(OrrMachine *machine, OrrMark *const *marks, size_t count, OrrTime lag_ns)
{
    for (size_t i = 0; i < count; i++) {
        if (orr_mark_queued(marks[i]))
            continue;
        g_autofree char *why = orr_mark_explain(machine, marks[i]);
        return ORR_REFUSE(&machine->problem, ORR_INDETERMINATE, "the wait can never end: %s", why);
    }
    OrrWait wait;
    orr_wait_begin(&wait, orr_machine_now(machine));
    for (size_t i = 0; i < count; i++)
        if (marks[i]->command)
            orr_wait_for(&machine->runtime, &wait, &marks[i]->moment, lag_ns, ORR_CAUSE_SYNC);
    block(machine, &wait);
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

static OrrPoint call_point(OrrMachine *machine, OrrPointKind kind)
{
    return orr_point(kind, orr_journal_call(&machine->journal));
}

orr_status orr_host_wait(OrrMachine *machine, OrrMark *const *marks, size_t count, OrrTime wake_ns)
{
    ORR_TRY(block_on(machine, marks, count, wake_ns));
    if (count)
        state_causes(machine, marks, count, ORR_CAUSE_SYNC, call_point(machine, ORR_POINT_CALL_END),
                     wake_ns);
    return ORR_OK;
}

orr_status orr_host_wait_for_stream(OrrMachine *machine, OrrLiveStream *stream)
{
    g_autoptr(GPtrArray) marks = orr_mark_list_new();
    if (stream->tail)
        g_ptr_array_add(marks, orr_mark_ref(stream->tail));
    for (guint i = 0; stream->awaited && i < stream->awaited->len; i++)
        g_ptr_array_add(marks, orr_mark_ref(stream->awaited->pdata[i]));
    return orr_host_wait(machine, (OrrMark **)marks->pdata, marks->len,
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

/* Once the host has waited for all the work on some buffers, nothing need remember it. */
static void forget_users(const OrrOperand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        orr_buffer_forget_use(operands[i].buffer);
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
    ORR_TRY(orr_host_wait(machine, (OrrMark **)marks->pdata, marks->len,
                          orr_host_wake_ns(machine, device_of(machine, operands))));
    forget_users(operands, count);
    return ORR_OK;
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
    orr_journal_depend(journal, ORR_CAUSE_LAUNCH, call_point(machine, ORR_POINT_CALL_START), start,
                       0);
    OrrLiveStream *stream = orr_live_stream_direct(device);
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
    if (row.span.start_ns > journal->call.span.start_ns)
        row.cause = previous ? ORR_CAUSE_STREAM_ORDER : ORR_CAUSE_STREAM_WAIT;
    int64_t rate = orr_op_rate(&device->description.costs, down ? ORR_OP_DOWNLOAD : ORR_OP_UPLOAD,
                               transfer->pageable);
    block_for(machine, orr_machine_cost(machine, orr_transfer_ns(operand->bytes, rate)));
    if (down)
        orr_effect_download(machine, operand, transfer->to);
    else
        orr_effect_upload(machine, operand, transfer->from);
    row.span.end_ns = orr_machine_now(machine);
    if (journal->sink)
        orr_live_stream_record(machine, stream, id, &row, operand, 1);
    return id;
}

orr_status orr_host_transfer(OrrMachine *machine, const OrrOperand *operands,
                             const OrrDirect *transfers, size_t count)
{
    g_autoptr(GPtrArray) users = users_of(operands, count);
    OrrMark *const *marks = (OrrMark **)users->pdata;
    OrrTime wake_ns = orr_host_wake_ns(machine, device_of(machine, operands));
    ORR_TRY(block_on(machine, marks, users->len, wake_ns));
    forget_users(operands, count);
    if (transfers->kind == ORR_COMMAND_DOWNLOAD &&
        orr_operands_check_written(&machine->failures, operands, count, &machine->problem)) {
        orr_host_wait(machine, marks, users->len, wake_ns);
        return ORR_UNWRITTEN;
    }

    OrrId first = machine->journal.counts[ORR_TABLE_COMMAND] + 1;
    OrrId last = 0;
    state_causes(machine, marks, users->len, ORR_CAUSE_STREAM_WAIT,
                 orr_point(ORR_POINT_COMMAND_START, first), wake_ns);
    for (size_t i = 0; i < count; i++)
        last = transfer_one(machine, &operands[i], &transfers[i], last);
    orr_journal_depend(&machine->journal, ORR_CAUSE_SYNC, orr_point(ORR_POINT_COMMAND_END, last),
                       call_point(machine, ORR_POINT_CALL_END), 0);
    return ORR_OK;
}
