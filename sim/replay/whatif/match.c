/* Keys for work, and the table that numbers them. */
#include "sim/replay/whatif/match.h"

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

uint64_t orr_match_stem(OrrMatchKeys *keys, OrrName name)
{
    if (name && !keys->stems[name]) {
        g_autofree char *stem = orr_text_stem(orr_workload_text(keys->network->workload, name));
        keys->stems[name] = XXH3_64bits(stem, strlen(stem)) | 1;
    }
    return keys->stems[name];
}

int32_t orr_match_rank(const OrrWorkload *workload, OrrId process)
{
    bool alone = orr_workload_count(workload, ORR_TABLE_PROCESS) == 1;
    return alone ? 0 : orr_processes(workload)[process].rank;
}

enum {
    SHAPES,
    GRID,
    BYTES,
    TRAIT_COUNT
};

/* What tells apart the commands of one name; 0 where unknown. */
typedef struct {
    uint64_t of[TRAIT_COUNT];
} Traits;

static Traits traits_of(const OrrWorkload *workload, const OrrCommand *command)
{
    Traits traits = {0};
    /* The operator that launches a graph is not the one that its kernels were captured from. */
    OrrName shapes = orr_scopes(workload)[orr_calls(workload)[command->call].scope].shapes;
    if (shapes && !command->segment)
        traits.of[SHAPES] = orr_names_hash(workload->names, shapes) | 1;
    const int32_t *grid = orr_geometries(workload)[command->geometry].grid;
    if (command->geometry && grid[0] != ORR_NULL32)
        for (size_t axis = 0; axis < 3; axis++)
            traits.of[GRID] = orr_hash_mix(traits.of[GRID], (uint64_t)grid[axis]) | 1;
    if (command->bytes != ORR_NULL)
        traits.of[BYTES] = (uint64_t)command->bytes + 1;
    return traits;
}

/* Keys commands by name alone, and sets for each name the bits of traits that some command lacks.
 */
static void key_names(OrrMatchKeys *keys, OrrKeys *names, uint8_t *unknown)
{
    const OrrWorkload *workload = keys->network->workload;
    for (OrrId id = 1; id < keys->network->commands->len; id++) {
        const OrrCommand *command = &orr_commands(workload)[id];
        keys->work[id] = orr_hash_mix(orr_match_stem(keys, command->name), command->kind);
        OrrId name = orr_keys_add(names, keys->work[id]);
        Traits traits = traits_of(workload, command);
        for (unsigned trait = 0; trait < TRAIT_COUNT; trait++)
            unknown[name] |= traits.of[trait] ? 0 : 1U << trait;
    }
}

static void key_traits(OrrMatchKeys *keys, const OrrKeys *names, const uint8_t *unknown)
{
    const OrrWorkload *workload = keys->network->workload;
    for (OrrId id = 1; id < keys->network->commands->len; id++) {
        OrrId name = orr_keys_find(names, keys->work[id]);
        Traits traits = traits_of(workload, &orr_commands(workload)[id]);
        for (unsigned trait = 0; trait < TRAIT_COUNT; trait++)
            if (!(unknown[name] & 1U << trait))
                keys->work[id] = orr_hash_mix(keys->work[id], traits.of[trait]);
    }
}

void orr_match(const OrrNetwork *first, const OrrNetwork *second, OrrMatchKeys out_keys[2])
{
    const OrrNetwork *networks[] = {first, second};
    g_auto(OrrKeys) names = {0};
    g_autofree uint8_t *unknown = g_new0(uint8_t, first->commands->len + second->commands->len);
    for (size_t i = 0; i < 2; i++) {
        out_keys[i] =
            (OrrMatchKeys){networks[i], g_new0(uint64_t, networks[i]->commands->len),
                           g_new0(uint64_t, orr_names_count(networks[i]->workload->names) + 1)};
        key_names(&out_keys[i], &names, unknown);
    }
    for (size_t i = 0; i < 2; i++)
        key_traits(&out_keys[i], &names, unknown);
}

void orr_match_keys_clear(OrrMatchKeys *keys)
{
    g_free(keys->work);
    g_free(keys->stems);
}
