/* Finds the slabs that a history starts with, by undoing it from its end. */
#include "traces/snapshot/history.h"

static int64_t end_of(const OrrPoolSlab *slab)
{
    return slab->address + slab->bytes;
}

/* Slabs that overlap are equal, so a lookup finds one that shares an address with the key. */
static int compare_places(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const OrrPoolSlab *a = left;
    const OrrPoolSlab *b = right;
    return (a->address >= end_of(b)) - (end_of(a) <= b->address);
}

static void insert(GTree *held, OrrPoolSlab slab, int64_t address, int64_t end)
{
    if (address >= end)
        return;
    OrrPoolSlab *part = g_new(OrrPoolSlab, 1);
    *part = slab;
    part->address = address;
    part->bytes = end - address;
    g_tree_insert(held, part, part);
}

static void carve(GTree *held, const OrrPoolSlab *hole)
{
    for (const OrrPoolSlab *found = NULL; hole->bytes && (found = g_tree_lookup(held, hole));) {
        OrrPoolSlab slab = *found;
        g_tree_remove(held, found);
        insert(held, slab, slab.address, hole->address);
        insert(held, slab, end_of(hole), end_of(&slab));
    }
}

static const OrrPoolSlab *slab_at(GTree *held, int64_t address)
{
    return g_tree_lookup(held, &(OrrPoolSlab){.address = address, .bytes = 1});
}

static void restore(GTree *held, OrrPoolSlab *released)
{
    if (!released->expandable) /* no large slab is so small */
        released->small = released->bytes == ORR_SMALL_SLAB_BYTES;
    carve(held, released);
    insert(held, *released, released->address, end_of(released));
}

static gboolean collect(void *key, void *value G_GNUC_UNUSED, void *data)
{
    const OrrPoolSlab *slab = key;
    GArray *slabs = data;
    OrrPoolSlab *last = slabs->len ? &g_array_index(slabs, OrrPoolSlab, slabs->len - 1) : NULL;
    if (last && last->expandable && slab->expandable && end_of(last) == slab->address &&
        last->stream == slab->stream)
        last->bytes += slab->bytes;
    else
        g_array_append_vals(slabs, slab, 1);
    return FALSE;
}

GArray *orr_history_undo(OrrHistory *history)
{
    orr_history_classify_pages(history);
    g_autoptr(GTree) held = g_tree_new_full(compare_places, NULL, g_free, NULL);
    for (guint i = 0; i < history->slabs->len; i++) {
        const OrrPoolSlab *slab = &g_array_index(history->slabs, OrrHistoryEntry, i).place;
        carve(held, slab);
        insert(held, *slab, slab->address, end_of(slab));
    }
    for (guint i = history->entries->len; i-- > 0;) {
        OrrHistoryEntry *entry = &g_array_index(history->entries, OrrHistoryEntry, i);
        const OrrPoolSlab *slab = slab_at(held, entry->place.address);
        if (slab)
            entry->place.graph_pool = slab->graph_pool;
        if (entry->action == ORR_MEMORY_RESERVE)
            carve(held, &entry->place);
        else if (entry->action == ORR_MEMORY_RELEASE)
            restore(held, &entry->place);
    }
    GArray *slabs = g_array_new(FALSE, FALSE, sizeof(OrrPoolSlab));
    g_tree_foreach(held, collect, slabs);
    orr_history_add_origins(history, slabs);
    return slabs;
}
