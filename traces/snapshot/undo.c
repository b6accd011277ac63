/* Undoes a history from its end. For expandable slabs it also infers what PyTorch does not record:
 * whether pages serve small or large requests, and where a slab begins. */
#include "traces/snapshot/undo.h"

#include "model/base/sort.h"

static OrrHistoryEntry *entry_at(const GArray *entries, size_t index)
{
    return &g_array_index(entries, OrrHistoryEntry, index);
}

/* Addresses known to be small or large, sorted, each with its stream. The id is 1 for small. */
static GArray *list_landmarks(const OrrHistory *history)
{
    GArray *landmarks = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (guint i = 0; i < history->slabs->len; i++) {
        const OrrPoolSlab *place = &entry_at(history->slabs, i)->place;
        g_array_append_vals(landmarks, &(OrrSortKey){place->address, place->stream, place->small},
                            1);
    }
    for (guint i = 0; i < history->entries->len; i++) {
        const OrrHistoryEntry *entry = entry_at(history->entries, i);
        const OrrPoolSlab *place = &entry->place;
        OrrSortKey key = {place->address, place->stream, place->bytes <= ORR_SMALL_REQUEST_BYTES};
        if (entry->action == ORR_MEMORY_ALLOC || entry->action == ORR_MEMORY_FREE)
            g_array_append_val(landmarks, key);
    }
    orr_sort_keys((void *)landmarks->data, landmarks->len);
    return landmarks;
}

/* Expandable slabs lie gigabytes apart, so an address this near to some pages is in their slab. */
#define SAME_SLAB_BYTES (1024 * ORR_MIB)

/* Pages are of the class of the nearest known address. Where that is far away, a size that is no
 * multiple of a large page tells more. */
static bool are_small(const OrrPoolSlab *pages, const GArray *landmarks, int64_t large_page_bytes)
{
    if (pages->bytes <= ORR_SHARING_BYTES)
        return true;
    const OrrSortKey *keys = (void *)landmarks->data;
    size_t i = orr_sort_find(keys, landmarks->len, pages->address);
    int64_t end = pages->address + pages->bytes;
    if (i > 0 && (i == landmarks->len || pages->address - keys[i - 1].major <= keys[i].major - end))
        i--;
    bool known = i < landmarks->len && keys[i].minor == pages->stream;
    if (known &&
        (keys[i].id || MAX(pages->address - keys[i].major, keys[i].major - end) < SAME_SLAB_BYTES))
        return keys[i].id;
    return pages->bytes % large_page_bytes != 0;
}

/* Marks the entries that map or unmap small pages. */
static void classify_pages(OrrHistory *history, int64_t large_page_bytes)
{
    g_autoptr(GArray) landmarks = NULL;
    for (guint i = 0; i < history->entries->len; i++) {
        OrrPoolSlab *place = &entry_at(history->entries, i)->place;
        if (!place->expandable)
            continue;
        if (!landmarks)
            landmarks = list_landmarks(history);
        place->small = are_small(place, landmarks, large_page_bytes);
    }
}

/* An expandable slab that exists at the start. */
typedef struct {
    OrrPoolSlab origin;   /* no bytes, at the lowest address seen */
    int64_t mapped_bytes; /* once this is 0 the slab is gone, and a new one lies elsewhere */
} Reservation;

static OrrName owner_of(OrrNames *owners, const OrrPoolSlab *pages)
{
    uint32_t owner[] = {pages->stream, pages->graph_pool, pages->small};
    return orr_names_add_bytes(owners, (const char *)owner, sizeof owner);
}

static int by_address(const void *left, const void *right)
{
    const OrrPoolSlab *a = left;
    const OrrPoolSlab *b = right;
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                    : (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

/* Adds to `held` an empty range where each expandable slab begins. */
static void add_origins(const OrrHistory *history, GArray *held)
{
    g_autoptr(OrrNames) owners = orr_names_new();
    g_autofree Reservation *reservations = g_new0(Reservation, held->len + 1);
    for (guint i = 0; i < held->len; i++) {
        const OrrPoolSlab *pages = &g_array_index(held, OrrPoolSlab, i);
        if (!pages->expandable)
            continue;
        Reservation *reservation = &reservations[owner_of(owners, pages)];
        if (!reservation->mapped_bytes)
            reservation->origin = *pages;
        reservation->mapped_bytes += pages->bytes;
    }
    OrrName count = orr_names_count(owners);
    for (guint i = 0; i < history->entries->len; i++) {
        const OrrHistoryEntry *entry = entry_at(history->entries, i);
        OrrName owner = entry->place.expandable ? owner_of(owners, &entry->place) : 0;
        Reservation *reservation = &reservations[owner <= count ? owner : 0];
        if (reservation->mapped_bytes <= 0)
            continue;
        reservation->origin.address = MIN(reservation->origin.address, entry->place.address);
        reservation->mapped_bytes +=
            entry->action == ORR_MEMORY_RESERVE ? entry->place.bytes : -entry->place.bytes;
    }
    for (OrrName owner = 1; owner <= count; owner++) {
        reservations[owner].origin.bytes = 0;
        g_array_append_val(held, reservations[owner].origin);
    }
    g_array_sort(held, by_address);
}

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
    if (!released->expandable) /* a large slab is never 2 MiB */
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

GArray *orr_history_undo(OrrHistory *history, const OrrCachingSettings *settings)
{
    classify_pages(history, orr_large_slab_bytes(settings));
    g_autoptr(GTree) held = g_tree_new_full(compare_places, NULL, g_free, NULL);
    for (guint i = 0; i < history->slabs->len; i++) {
        const OrrPoolSlab *slab = &entry_at(history->slabs, i)->place;
        carve(held, slab);
        insert(held, *slab, slab->address, end_of(slab));
    }
    for (guint i = history->entries->len; i-- > 0;) {
        OrrHistoryEntry *entry = entry_at(history->entries, i);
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
    add_origins(history, slabs);
    return slabs;
}
