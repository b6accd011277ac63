/* Finds the segments that a history starts with, by undoing it from its end. */
#include "traces/snapshot/history.h"

static int64_t end_of(const OrrPoolSegment *segment)
{
    return segment->address + segment->bytes;
}

/* Segments that overlap are equal, so a lookup finds one that shares an address with the key. */
static int compare_places(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const OrrPoolSegment *a = left;
    const OrrPoolSegment *b = right;
    return (a->address >= end_of(b)) - (end_of(a) <= b->address);
}

static void insert(GTree *held, OrrPoolSegment segment, int64_t address, int64_t end)
{
    if (address >= end)
        return;
    OrrPoolSegment *part = g_new(OrrPoolSegment, 1);
    *part = segment;
    part->address = address;
    part->bytes = end - address;
    g_tree_insert(held, part, part);
}

static void carve(GTree *held, const OrrPoolSegment *hole)
{
    for (const OrrPoolSegment *found = NULL; hole->bytes && (found = g_tree_lookup(held, hole));) {
        OrrPoolSegment segment = *found;
        g_tree_remove(held, found);
        insert(held, segment, segment.address, hole->address);
        insert(held, segment, end_of(hole), end_of(&segment));
    }
}

static const OrrPoolSegment *segment_at(GTree *held, int64_t address)
{
    return g_tree_lookup(held, &(OrrPoolSegment){.address = address, .bytes = 1});
}

static void restore(GTree *held, OrrPoolSegment *released)
{
    if (!released->expandable) /* no large segment is so small */
        released->small = released->bytes == ORR_SMALL_SEGMENT_BYTES;
    carve(held, released);
    insert(held, *released, released->address, end_of(released));
}

static gboolean collect(void *key, void *value G_GNUC_UNUSED, void *data)
{
    const OrrPoolSegment *segment = key;
    GArray *segments = data;
    OrrPoolSegment *last =
        segments->len ? &g_array_index(segments, OrrPoolSegment, segments->len - 1) : NULL;
    if (last && last->expandable && segment->expandable && end_of(last) == segment->address &&
        last->stream == segment->stream)
        last->bytes += segment->bytes;
    else
        g_array_append_vals(segments, segment, 1);
    return FALSE;
}

GArray *orr_history_undo(OrrHistory *history)
{
    orr_history_classify_pages(history);
    g_autoptr(GTree) held = g_tree_new_full(compare_places, NULL, g_free, NULL);
    for (guint i = 0; i < history->segments->len; i++) {
        const OrrPoolSegment *segment = &g_array_index(history->segments, OrrHistoryEntry, i).place;
        carve(held, segment);
        insert(held, *segment, segment->address, end_of(segment));
    }
    for (guint i = history->entries->len; i-- > 0;) {
        OrrHistoryEntry *entry = &g_array_index(history->entries, OrrHistoryEntry, i);
        const OrrPoolSegment *segment = segment_at(held, entry->place.address);
        if (segment)
            entry->place.graph_pool = segment->graph_pool;
        if (entry->action == ORR_MEMORY_RESERVE)
            carve(held, &entry->place);
        else if (entry->action == ORR_MEMORY_RELEASE)
            restore(held, &entry->place);
    }
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(OrrPoolSegment));
    g_tree_foreach(held, collect, segments);
    orr_history_add_origins(history, segments);
    return segments;
}
