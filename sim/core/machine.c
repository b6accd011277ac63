/* The machine's beginning and end, and the life of a buffer's memory. */
#include "sim/core/machine.h"

#include "sim/core/fence.h"
#include "sim/core/host.h"

#include <inttypes.h>

static void free_unit(void *data)
{
    OrrUnit *unit = data;
    g_hash_table_unref(unit->programs);
    g_clear_pointer(&unit->staged, g_ptr_array_unref);
    g_clear_pointer(&unit->direct, orr_line_free);
    orr_ranges_clear(&unit->steps);
    orr_pools_clear(&unit->pools);
    orr_description_clear(&unit->description);
    g_free(unit->fingerprints[0]);
    g_free(unit->fingerprints[1]);
    g_free(unit);
}

void orr_machine_init(OrrMachine *machine, OrrSink *sink, OrrNames *names, uint64_t owner)
{
    *machine = (OrrMachine){
        .units = g_ptr_array_new_with_free_func(free_unit),
        .lines = g_ptr_array_new_with_free_func((GDestroyNotify)orr_line_free),
        .stuck_lines = g_ptr_array_new(),
        .kernels = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .host_knowledge = g_array_new(FALSE, TRUE, sizeof(OrrId)),
        .races = g_array_new(FALSE, FALSE, sizeof(OrrTouch)),
    };
    orr_runtime_init(&machine->runtime);
    orr_windows_init(&machine->windows);
    orr_journal_init(&machine->journal, sink, names, &machine->runtime.queue);
    orr_handles_init(&machine->buffers, "buffer", "freed", owner);
    orr_handles_init(&machine->fences, "fence", "released", owner);
}

OrrUnit *orr_machine_add_unit(OrrMachine *machine, const OrrDescription *description)
{
    OrrUnit *unit = g_new(OrrUnit, 1);
    *unit = (OrrUnit){.ordinal = machine->units->len,
                      .description = *description,
                      .programs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                        (GDestroyNotify)orr_program_free)};
    orr_pools_init(&unit->pools, &unit->description);
    g_ptr_array_add(machine->units, unit);
    orr_journal_add(&machine->journal, ORR_TABLE_DEVICE,
                    &(OrrDevice){(int64_t)description->memory_bytes, 1, (int32_t)unit->ordinal,
                                 orr_journal_name(&machine->journal, description->id)});
    if (unit->ordinal == 0)
        orr_line_new(machine, unit, NULL);
    return unit;
}

OrrMark *orr_mark_ref(OrrMark *mark)
{
    mark->references++;
    return mark;
}

void orr_mark_unref(OrrMark *mark)
{
    if (!mark || --mark->references)
        return;
    orr_knowledge_unref(mark->knowledge);
    g_free(mark);
}

static void put_memory(OrrMachine *machine, const OrrUnit *unit, OrrMemoryAction action,
                       OrrId buffer, uint64_t used_bytes, uint64_t reserved_bytes)
{
    OrrTime now = orr_machine_now(machine);
    OrrMemoryEvent event = {.recorded_ns = now,
                            .recorded_allocated_bytes = (int64_t)used_bytes,
                            .recorded_reserved_bytes = (int64_t)reserved_bytes,
                            .device = unit->ordinal + 1,
                            .thread = 1,
                            .allocation = buffer,
                            .action = (uint8_t)action};
    orr_journal_add(&machine->journal, ORR_TABLE_MEMORY,
                    &(OrrMemoryRow){.item = event,
                                    .time_ns = now,
                                    .allocated_bytes = (int64_t)used_bytes,
                                    .reserved_bytes = (int64_t)reserved_bytes});
}

/* Records that the pools have grown or shrunk since `before`, if they have. */
static void put_reserved(OrrMachine *machine, const OrrUnit *unit, uint64_t before,
                         uint64_t used_bytes)
{
    uint64_t after = unit->pools.totals[ORR_POOL_ALL].reserved_bytes;
    if (after != before)
        put_memory(machine, unit, after > before ? ORR_MEMORY_RESERVE : ORR_MEMORY_RELEASE, 0,
                   used_bytes, after);
}

/* A buffer's row is put once its address is known, or known never to be. */
static void put_allocation(OrrMachine *machine, const OrrBuffer *buffer)
{
    OrrJournal *journal = &machine->journal;
    int64_t address = buffer->slice ? orr_slice_address(buffer->slice) : ORR_NULL;
    OrrAllocation item = {.bytes = (int64_t)buffer->info.bytes,
                          .recorded_address = address,
                          .device = buffer->info.device + 1,
                          .name = orr_journal_name(journal, buffer->info.name)};
    item.usage = orr_journal_name(journal, orr_usage_words[buffer->info.usage]);
    orr_journal_put(journal, ORR_TABLE_ALLOCATION, buffer->id,
                    &(OrrAllocationRow){.item = item, .address = address});
}

orr_status orr_machine_back(OrrMachine *machine, OrrBuffer *buffer)
{
    if (buffer->slice)
        return ORR_OK;
    OrrUnit *unit = orr_machine_unit(machine, buffer->info.device);
    const orr_pool_info *totals = &unit->pools.totals[ORR_POOL_ALL];
    orr_pool_info before = *totals;
    orr_status status = orr_pools_take(&unit->pools, buffer->info.bytes, buffer->info.alignment,
                                       &buffer->slice, &machine->problem);
    put_reserved(machine, unit, before.reserved_bytes, before.used_bytes);
    if (status != ORR_OK)
        return status;
    put_allocation(machine, buffer);
    put_memory(machine, unit, ORR_MEMORY_ALLOC, buffer->id, totals->used_bytes,
               totals->reserved_bytes);
    return ORR_OK;
}

orr_status orr_machine_alloc(OrrMachine *machine, OrrBuffer *buffer)
{
    const OrrUnit *unit = orr_machine_unit(machine, buffer->info.device);
    uint64_t reserved_bytes = unit->pools.totals[ORR_POOL_ALL].reserved_bytes;
    buffer->id = machine->buffers.count + 1;

    /* Even a dry run refuses what could never fit. */
    bool dry = machine->dry_runs && buffer->info.bytes <= unit->description.memory_bytes;
    orr_status status = dry ? ORR_OK : orr_machine_back(machine, buffer);
    if (status != ORR_OK) {
        orr_buffer_unref(buffer);
        return status;
    }
    orr_handles_add(&machine->buffers, ++machine->buffers.count, buffer);
    orr_machine_hold(buffer);
    machine->counters[ORR_COUNT_ALLOCATIONS]++;
    if (unit->pools.totals[ORR_POOL_ALL].reserved_bytes > reserved_bytes)
        orr_host_work(machine, orr_machine_cost(machine, unit->description.costs.alloc_ns));
    return ORR_OK;
}

void orr_machine_let_go(OrrMachine *machine, OrrBuffer *buffer)
{
    if (--buffer->holds)
        return;
    orr_taint_set(&machine->failures, &buffer->taint, 0, buffer->info.bytes, NULL);
    orr_bytes_clear(&buffer->bytes);
    orr_buffer_forget_use(buffer);
    if (!buffer->slice)
        return;
    OrrUnit *unit = orr_machine_unit(machine, buffer->info.device);
    const orr_pool_info *totals = &unit->pools.totals[ORR_POOL_ALL];
    uint64_t reserved_bytes = totals->reserved_bytes;
    orr_pools_give_back(&unit->pools, g_steal_pointer(&buffer->slice));
    put_memory(machine, unit, ORR_MEMORY_FREE, buffer->id, totals->used_bytes, reserved_bytes);
    put_reserved(machine, unit, reserved_bytes, totals->used_bytes);
}

void orr_machine_free(OrrMachine *machine, OrrBuffer *buffer)
{
    if (!buffer->slice)
        put_allocation(machine, buffer);
    buffer->freed = true;
    machine->counters[ORR_COUNT_FREES]++;
    orr_handles_remove(&machine->buffers, buffer->id);
    orr_machine_let_go(machine, buffer);
    orr_buffer_unref(buffer);
}

void orr_machine_clean(OrrMachine *machine, OrrUnit *unit)
{
    orr_pool_info before = unit->pools.totals[ORR_POOL_ALL];
    orr_pools_clean(&unit->pools);
    put_reserved(machine, unit, before.reserved_bytes, before.used_bytes);
}

static void report_leaks(OrrMachine *machine)
{
    g_autoptr(GPtrArray) buffers = orr_handles_list(&machine->buffers);
    for (guint i = 0; i < buffers->len; i++) {
        const OrrBuffer *buffer = buffers->pdata[i];
        if (!buffer->slice)
            put_allocation(machine, buffer);
        if (orr_journal_count_hazard(&machine->journal, ORR_HAZARD_LEAK))
            orr_journal_list_hazard(&machine->journal, ORR_HAZARD_LEAK,
                                    "%s, of %" PRIu64 " bytes, is live at shutdown; free it",
                                    orr_buffer_title(buffer).text, buffer->info.bytes);
    }
}

void orr_machine_finish(OrrMachine *machine)
{
    OrrTime host_end_ns = orr_machine_now(machine);
    while (orr_queue_step(&machine->runtime.queue))
        continue;
    for (guint i = 0; i < machine->stuck_lines->len; i++)
        g_free(orr_mark_explain(machine, ((OrrLine *)machine->stuck_lines->pdata[i])->tail));
    orr_fences_finish(machine);
    report_leaks(machine);
    orr_journal_close(&machine->journal, host_end_ns);
}

void orr_machine_clear(OrrMachine *machine)
{
    machine->journal.sink = NULL;
    g_autoptr(GPtrArray) fences = orr_handles_list(&machine->fences);
    for (guint i = 0; i < fences->len; i++)
        orr_fence_let_go(fences->pdata[i]);
    g_autoptr(GPtrArray) buffers = orr_handles_list(&machine->buffers);
    for (guint i = 0; i < buffers->len; i++)
        orr_machine_free(machine, buffers->pdata[i]);

    g_ptr_array_unref(machine->lines);
    g_ptr_array_unref(machine->stuck_lines);
    g_ptr_array_unref(machine->units);
    g_hash_table_unref(machine->kernels);
    orr_windows_clear(&machine->windows);
    g_array_unref(machine->host_knowledge);
    g_array_unref(machine->races);
    orr_handles_clear(&machine->buffers);
    orr_handles_clear(&machine->fences);
    orr_failures_clear(&machine->failures);
    orr_faults_clear(&machine->faults);
    orr_problem_clear(&machine->problem);
    orr_journal_clear(&machine->journal);
    orr_runtime_clear(&machine->runtime);
}
