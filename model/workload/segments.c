/* Segments in a workload: their fingerprints, and those that graph launches imply. */
#include "model/workload/recording.h"

#include "model/base/sort.h"

OrrName orr_segment_fingerprint(const OrrWorkload *workload, const OrrId *commands, size_t count)
{
    /* A graph's branches run in any order, so the commands' hashes are summed. */
    uint64_t sums[2] = {count, 0};
    for (size_t i = 0; i < count; i++) {
        const OrrCommand *command = &orr_commands(workload)[commands[i]];
        const OrrGeometry *geometry = &orr_geometries(workload)[command->geometry];
        uint64_t hash = orr_names_hash(workload->names, command->name);
        hash = orr_hash_mix(orr_hash_mix(hash, command->kind), (uint64_t)command->bytes);
        for (size_t axis = 0; axis < 3; axis++)
            hash = orr_hash_mix(orr_hash_mix(hash, (uint64_t)geometry->grid[axis]),
                                (uint64_t)geometry->block[axis]);
        sums[1] += hash;
    }
    uint64_t bytes[] = {GUINT64_TO_LE(sums[0]), GUINT64_TO_LE(sums[1])};
    g_autofree char *hex =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, sizeof bytes);
    return orr_names_add(workload->names, hex);
}

OrrSegment orr_segment_of(const OrrWorkload *workload, const OrrId *commands, size_t count)
{
    return (OrrSegment){.fingerprint = orr_segment_fingerprint(workload, commands, count),
                        .ordinal = ORR_NULL32,
                        .command_index = ORR_NULL32};
}

void orr_recording_find_segments(OrrWorkload *workload)
{
    OrrCommand *commands = orr_commands(workload);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++) {
        const OrrCommand *command = &commands[id];
        bool whole = command->kind == ORR_COMMAND_SEGMENT;
        if (!command->segment &&
            (whole || orr_calls(workload)[command->call].kind == ORR_CALL_GRAPH_LAUNCH))
            g_array_append_vals(members, &(OrrSortKey){command->call, whole ? id : 0, id}, 1);
    }
    OrrSortKey *keys = (void *)members->data;
    orr_sort_keys(keys, members->len);

    g_autofree OrrId *ids = g_new(OrrId, members->len);
    for (size_t first = 0, end = 0; first < members->len; first = end) {
        for (; end < members->len && keys[end].major == keys[first].major &&
               keys[end].minor == keys[first].minor;
             end++)
            ids[end] = keys[end].id;
        OrrSegment segment = orr_segment_of(workload, ids + first, end - first);
        OrrId id = orr_workload_add(workload, ORR_TABLE_SEGMENT, &segment);
        for (size_t i = first; i < end; i++)
            commands[ids[i]].segment = id;
    }
}
