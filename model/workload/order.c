/* Renumbering, in place: a table can be most of the memory in use. */
#include "model/workload/order.h"

#include <string.h>

static void correct_references(OrrWorkload *workload, OrrTable moved, const OrrId *new_ids)
{
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++) {
        const OrrTableInfo *info = orr_table_info(table);
        for (const OrrColumn *column = info->columns; column->name; column++) {
            if (column->type != ORR_COLUMN_ID || column->target != moved ||
                column->offset >= info->item_size)
                continue;
            for (OrrId id = 1; id <= orr_workload_count(workload, table); id++) {
                void *field = workload->tables[table]->data + id * info->item_size + column->offset;
                *(OrrId *)field = new_ids[*(OrrId *)field];
            }
        }
    }
}

void orr_workload_reorder(OrrWorkload *workload, OrrTable table, OrrSortKey *keys)
{
    OrrId count = orr_workload_count(workload, table);
    orr_sort_keys(keys, count);
    g_autofree OrrId *new_ids = g_new0(OrrId, count + 1);
    for (OrrId id = 1; id <= count; id++)
        new_ids[keys[id - 1].id] = id;
    correct_references(workload, table, new_ids);

    /* Follows each cycle of the permutation, with slot 0 holding the item that it began at. */
    size_t size = orr_table_info(table)->item_size;
    char *items = workload->tables[table]->data;
    for (OrrId first = 1; first <= count; first++) {
        if (keys[first - 1].id == first)
            continue;
        memcpy(items, items + first * size, size);
        for (OrrId to = first; to;) {
            OrrId from = keys[to - 1].id == first ? 0 : keys[to - 1].id;
            memcpy(items + to * size, items + from * size, size);
            keys[to - 1].id = to;
            to = from;
        }
    }
    memset(items, 0, size);
}

void orr_workload_drop(OrrWorkload *workload, OrrTable table, const bool *dropped)
{
    OrrId count = orr_workload_count(workload, table);
    size_t size = orr_table_info(table)->item_size;
    char *items = workload->tables[table]->data;
    g_autofree OrrId *new_ids = g_new0(OrrId, count + 1);
    OrrId kept = 0;
    for (OrrId id = 1; id <= count; id++) {
        if (!dropped[id]) {
            new_ids[id] = ++kept;
            memmove(items + kept * size, items + id * size, size);
        }
    }
    g_array_set_size(workload->tables[table], kept + 1);
    correct_references(workload, table, new_ids);
}
