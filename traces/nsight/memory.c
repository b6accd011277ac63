/* The memory usage events of an export, as allocations. */
#include "traces/nsight/reader.h"

#include "model/allocator/caching.h"
#include "model/base/sort.h"

typedef struct {
    OrrAllocation allocation;
    OrrMemoryEvent event;
} Usage;

typedef struct {
    OrrNsightReader *reader;
    GArray *usages;
    int64_t total_bytes;
} UsageList;

static void list_usage(void *data, const OrrNsightRow *row)
{
    enum {
        ALLOCATE,
        DEALLOCATE
    };
    UsageList *list = data;
    OrrNsightReader *reader = list->reader;
    OrrId process = orr_nsight_process(reader, row);
    if (!process || row->memory_kind == ORR_NSIGHT_PAGEABLE ||
        row->memory_kind == ORR_NSIGHT_PINNED)
        return;
    OrrSpan span;
    if ((row->type != ALLOCATE && row->type != DEALLOCATE) || row->bytes < 0 ||
        row->bytes > ORR_MAX_MEMORY_BYTES - list->total_bytes ||
        !orr_nsight_span(reader, row->start, row->start, &span)) {
        orr_workload_diagnose(reader->workload, ORR_DIAGNOSTIC_BAD_MEMORY_EVENT, 1,
                              "a memory event with no time, size or operation is left out");
        return;
    }
    list->total_bytes += row->bytes;
    OrrId device = orr_nsight_device(reader, process, row);
    g_autofree char *usage_word = g_ascii_strdown(orr_nsight_memory_word(row->memory_kind), -1);
    Usage usage = {
        .allocation = {.bytes = row->bytes,
                       .recorded_address = row->address,
                       .device = device,
                       .name = orr_nsight_name(reader, row->text),
                       .usage = orr_nsight_name(reader, usage_word)},
        .event = {.recorded_ns = span.start_ns,
                  .recorded_reserved_bytes = ORR_NULL,
                  .device = device,
                  .thread = orr_nsight_caller(reader, process, row),
                  .action = row->type == ALLOCATE ? ORR_MEMORY_ALLOC : ORR_MEMORY_FREE},
    };
    g_array_append_val(list->usages, usage);
}

/* Gives each free the allocation that is alive at its address, or else one that is older than the
 * recording, whose size joins `start_bytes` of its device. `order` is by time. */
static void pair_up(OrrWorkload *workload, Usage *usages, const OrrSortKey *order, OrrId count,
                    int64_t *start_bytes)
{
    g_autofree OrrSortKey *places = g_new(OrrSortKey, count);
    for (OrrId i = 0; i < count; i++) {
        Usage *usage = &usages[order[i].id];
        places[i] = (OrrSortKey){usage->allocation.recorded_address,
                                 orr_devices(workload)[usage->event.device].process, i};
        if (usage->event.action == ORR_MEMORY_ALLOC)
            usage->event.allocation =
                orr_workload_add(workload, ORR_TABLE_ALLOCATION, &usage->allocation);
    }
    orr_sort_keys(places, count);
    for (OrrId i = 0; i < count; i++) {
        Usage *usage = &usages[order[places[i].id].id];
        if (usage->event.action == ORR_MEMORY_ALLOC)
            continue;
        bool same_place = i > 0 && places[i - 1].major == places[i].major &&
                          places[i - 1].minor == places[i].minor;
        const Usage *before = same_place ? &usages[order[places[i - 1].id].id] : NULL;
        if (before && before->event.action == ORR_MEMORY_ALLOC) {
            usage->event.allocation = before->event.allocation;
            usage->event.device = before->event.device;
        } else {
            usage->event.allocation =
                orr_workload_add(workload, ORR_TABLE_ALLOCATION, &usage->allocation);
            start_bytes[usage->event.device] += usage->allocation.bytes;
        }
    }
}

void orr_nsight_read_memory(OrrNsightReader *reader)
{
    OrrWorkload *workload = reader->workload;
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(Usage));
    orr_nsight_scan(&reader->file, ORR_NSIGHT_MEMORY, NULL, list_usage,
                    &(UsageList){.reader = reader, .usages = listed});
    Usage *usages = (void *)listed->data;
    g_autofree OrrSortKey *order = g_new(OrrSortKey, listed->len);
    for (OrrId i = 0; i < listed->len; i++)
        order[i] = (OrrSortKey){usages[i].event.recorded_ns, 0, i};
    orr_sort_keys(order, listed->len);

    OrrId device_count = orr_workload_count(workload, ORR_TABLE_DEVICE);
    g_autofree int64_t *used_bytes = g_new0(int64_t, device_count + 1);
    g_autofree bool *started = g_new0(bool, device_count + 1);
    pair_up(workload, usages, order, listed->len, used_bytes);
    for (OrrId i = 0; i < listed->len; i++) {
        OrrMemoryEvent event = usages[order[i].id].event;
        int64_t *used = &used_bytes[event.device];
        if (!started[event.device])
            orr_workload_add(workload, ORR_TABLE_MEMORY,
                             &(OrrMemoryEvent){.recorded_ns = ORR_NULL,
                                               .recorded_allocated_bytes = *used,
                                               .recorded_reserved_bytes = ORR_NULL,
                                               .device = event.device,
                                               .action = ORR_MEMORY_START});
        started[event.device] = true;
        int64_t bytes = orr_allocations(workload)[event.allocation].bytes;
        *used += event.action == ORR_MEMORY_ALLOC ? bytes : -bytes;
        event.recorded_allocated_bytes = *used;
        orr_workload_add(workload, ORR_TABLE_MEMORY, &event);
    }
}
