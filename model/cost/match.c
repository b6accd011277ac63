/* Keys for work, and the table that numbers them. */
#include "model/cost/match.h"

#include "model/base/text.h"

#include <string.h>
#include <xxhash.h>

/* Open addressing: GHashTable would want each 64-bit key in memory of its own. */
struct OrrKeySlot {
    uint64_t key;
    OrrId id;
};

static struct OrrKeySlot *find_slot(const OrrKeys *keys, uint64_t key)
{
    size_t index = orr_hash_mix(0, key) & (keys->capacity - 1);
    while (keys->slots[index].id && keys->slots[index].key != key)
        index = (index + 1) & (keys->capacity - 1);
    return &keys->slots[index];
}

static void grow(OrrKeys *keys)
{
    g_autofree struct OrrKeySlot *old = keys->slots;
    size_t old_capacity = keys->capacity;
    keys->capacity = MAX(256, 2 * old_capacity);
    keys->slots = g_new0(struct OrrKeySlot, keys->capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].id)
            *find_slot(keys, old[i].key) = old[i];
}

OrrId orr_keys_add(OrrKeys *keys, uint64_t key)
{
    if (keys->count >= keys->capacity / 2)
        grow(keys);
    struct OrrKeySlot *slot = find_slot(keys, key);
    if (!slot->id)
        *slot = (struct OrrKeySlot){key, ++keys->count};
    return slot->id;
}

OrrId orr_keys_find(const OrrKeys *keys, uint64_t key)
{
    return keys->slots ? find_slot(keys, key)->id : 0;
}

void orr_keys_clear(OrrKeys *keys)
{
    g_free(keys->slots);
    *keys = (OrrKeys){0};
}

OrrStems orr_stems(const OrrWorkload *workload)
{
    return (OrrStems){workload, g_new0(uint64_t, orr_names_count(workload->names) + 1)};
}

void orr_stems_clear(OrrStems *stems)
{
    g_free(stems->keys);
}

uint64_t orr_stems_key(OrrStems *stems, OrrName name)
{
    if (name && !stems->keys[name]) {
        g_autofree char *stem = orr_text_stem(orr_workload_text(stems->workload, name));
        stems->keys[name] = XXH3_64bits(stem, strlen(stem)) | 1;
    }
    return stems->keys[name];
}

uint64_t orr_grid_trait(const int32_t grid[3])
{
    uint64_t trait = 0;
    for (size_t axis = 0; axis < 3; axis++)
        trait = orr_hash_mix(trait << 1, (uint64_t)grid[axis]) | 1;
    return trait;
}

OrrIdentity orr_identify(OrrStems *stems, OrrId command)
{
    const OrrWorkload *workload = stems->workload;
    const OrrCommand *item = &orr_commands(workload)[command];
    OrrIdentity identity = {.name = orr_hash_mix(orr_stems_key(stems, item->name), item->kind)};
    uint64_t *traits = identity.traits;

    /* The operator that launches a graph is not the one that its kernels were captured from. */
    OrrName shapes = orr_scopes(workload)[orr_calls(workload)[item->call].scope].shapes;
    if (shapes && !item->segment)
        traits[ORR_TRAIT_SHAPES] = orr_names_hash(workload->names, shapes) | 1;
    const int32_t *grid = orr_geometries(workload)[item->geometry].grid;
    if (item->geometry && grid[0] != ORR_NULL32)
        traits[ORR_TRAIT_GRID] = orr_grid_trait(grid);
    if (item->bytes != ORR_NULL)
        traits[ORR_TRAIT_BYTES] = (uint64_t)item->bytes + 1;
    return identity;
}

void orr_match(GArray *const identities[2], uint64_t *out_keys[2])
{
    g_auto(OrrKeys) names = {0};
    /* By name: a bit for each trait that some work lacks. */
    g_autofree uint8_t *unknown = g_new0(uint8_t, identities[0]->len + identities[1]->len + 1);
    for (size_t run = 0; run < 2; run++) {
        for (guint i = 0; i < identities[run]->len; i++) {
            const OrrIdentity *identity = &g_array_index(identities[run], OrrIdentity, i);
            OrrId name = orr_keys_add(&names, identity->name);
            for (OrrTrait trait = 0; trait < ORR_TRAIT_COUNT; trait++)
                unknown[name] |= (uint8_t)(!identity->traits[trait] << trait);
        }
    }
    for (size_t run = 0; run < 2; run++) {
        out_keys[run] = g_new(uint64_t, identities[run]->len);
        for (guint i = 0; i < identities[run]->len; i++) {
            const OrrIdentity *identity = &g_array_index(identities[run], OrrIdentity, i);
            OrrId name = orr_keys_find(&names, identity->name);
            uint64_t key = identity->name;
            for (OrrTrait trait = 0; trait < ORR_TRAIT_COUNT; trait++)
                if (!(unknown[name] & 1U << trait))
                    key = orr_hash_mix(key, identity->traits[trait]);
            out_keys[run][i] = key;
        }
    }
}

int32_t orr_match_rank(const OrrWorkload *workload, OrrId process)
{
    bool alone = orr_workload_count(workload, ORR_TABLE_PROCESS) == 1;
    return alone ? 0 : orr_processes(workload)[process].rank;
}
