/* The string table. It is open-addressed rather than a GHashTable because readers look up slices
 * of their input buffer, which have no terminator, several times per event. */
#include "model/base/names.h"

#include <string.h>
#include <xxhash.h>

typedef struct {
    const char *text;
    uint64_t hash;
    size_t length;
} Entry;

struct OrrNames {
    GStringChunk *texts;
    GArray *entries; /* Entry, by name */
    OrrName *slots;  /* a power of two of them, at most half in use */
    size_t slot_count;
};

OrrNames *orr_names_new(void)
{
    OrrNames *names = g_new0(OrrNames, 1);
    names->texts = g_string_chunk_new(4096);
    names->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    names->slot_count = 64;
    names->slots = g_new0(OrrName, names->slot_count);
    Entry none = {.text = ""};
    g_array_append_val(names->entries, none);
    return names;
}

void orr_names_free(OrrNames *names)
{
    if (!names)
        return;
    g_string_chunk_free(names->texts);
    g_array_unref(names->entries);
    g_free(names->slots);
    g_free(names);
}

static const Entry *entry_of(const OrrNames *names, OrrName name)
{
    return &g_array_index(names->entries, Entry, name);
}

/* The slot that holds `wanted`, or the empty one where it belongs. */
static OrrName *find_slot(const OrrNames *names, const Entry *wanted)
{
    for (size_t at = wanted->hash;; at++) {
        OrrName *slot = &names->slots[at & (names->slot_count - 1)];
        const Entry *entry = entry_of(names, *slot);
        if (!*slot || (entry->hash == wanted->hash && entry->length == wanted->length &&
                       memcmp(entry->text, wanted->text, wanted->length) == 0))
            return slot;
    }
}

static void grow(OrrNames *names)
{
    g_free(names->slots);
    names->slot_count *= 4;
    names->slots = g_new0(OrrName, names->slot_count);
    for (OrrName name = 1; name < names->entries->len; name++)
        *find_slot(names, entry_of(names, name)) = name;
}

OrrName orr_names_add_bytes(OrrNames *names, const char *text, size_t length)
{
    if (length > ORR_MAX_NAME_BYTES) {
        length = ORR_MAX_NAME_BYTES;
        while (length > 0 && ((unsigned char)text[length] & 0xc0) == 0x80)
            length--;
    }
    Entry entry = {text, XXH3_64bits(text, length), length};
    OrrName *slot = find_slot(names, &entry);
    if (*slot)
        return *slot;

    OrrName name = *slot = names->entries->len;
    entry.text = g_string_chunk_insert_len(names->texts, text, (gssize)length);
    g_array_append_val(names->entries, entry);
    if (name > names->slot_count / 2)
        grow(names);
    return name;
}

OrrName orr_names_add(OrrNames *names, const char *text)
{
    return text ? orr_names_add_bytes(names, text, strlen(text)) : 0;
}

const char *orr_names_text(const OrrNames *names, OrrName name)
{
    return entry_of(names, name)->text;
}

uint64_t orr_names_hash(const OrrNames *names, OrrName name)
{
    return entry_of(names, name)->hash;
}

OrrName orr_names_count(const OrrNames *names)
{
    return names->entries->len - 1;
}
