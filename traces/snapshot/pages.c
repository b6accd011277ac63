/* What a history does not say about expandable slabs: whether pages serve small or large
 * requests, and where a slab begins whose first pages are not mapped. */
#include "traces/snapshot/history.h"

#include "model/base/sort.h"

static OrrHistoryEntry *entry_at(const GArray *entries, size_t index)
{
    return &g_array_index(entries, OrrHistoryEntry, index);
}

/* Addresses whose class is known, in order, each with its stream. The id is 1 for small. */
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

/* Each slab has gigabytes of addresses to itself, so pages are like the nearest landmark. */
static bool are_small(const OrrPoolSlab *pages, const GArray *landmarks)
{
    if (pages->bytes % ORR_LARGE_SLAB_BYTES != 0)
        return true;
    const OrrSortKey *keys = (void *)landmarks->data;
    size_t i = orr_sort_find(keys, landmarks->len, pages->address);
    int64_t end = pages->address + pages->bytes;
    if (i > 0 && (i == landmarks->len || pages->address - keys[i - 1].major <= keys[i].major - end))
        i--;
    return i < landmarks->len && keys[i].minor == pages->stream && keys[i].id;
}

void orr_history_classify_pages(OrrHistory *history)
{
    g_autoptr(GArray) landmarks = NULL;
    for (guint i = 0; i < history->entries->len; i++) {
        OrrPoolSlab *place = &entry_at(history->entries, i)->place;
        if (!place->expandable)
            continue;
        if (!landmarks)
            landmarks = list_landmarks(history);
        place->small = are_small(place, landmarks);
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

void orr_history_add_origins(const OrrHistory *history, GArray *held)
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
