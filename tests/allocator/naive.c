/* The rules as doc/memory.md lists them. */
#include "tests/allocator/naive.h"

#define MIB (INT64_C(1) << 20)
#define BLOCK(i) (&g_array_index(naive->blocks, NaiveBlock, i))

Naive naive_new(int64_t capacity_bytes, int64_t max_split_bytes)
{
    return (Naive){.blocks = g_array_new(FALSE, FALSE, sizeof(NaiveBlock)),
                   .capacity_bytes = capacity_bytes ? capacity_bytes : INT64_MAX,
                   .max_split_bytes = max_split_bytes ? max_split_bytes : INT64_MAX,
                   .large_slab_bytes = 20 * MIB,
                   .next_slab = INT64_C(0x7f0000000000),
                   .log = g_string_new(NULL)};
}

void naive_clear(Naive *naive)
{
    g_array_unref(naive->blocks);
    g_string_free(naive->log, TRUE);
}

static void note(const Naive *naive, const char *action, int64_t address, int64_t bytes, int stream)
{
    g_string_append_printf(naive->log,
                           "{'action': '%s', 'addr': %" G_GINT64_FORMAT
                           ", 'size': %" G_GINT64_FORMAT ", 'stream': %d, 'time_us': %zu},\n",
                           action, address, bytes, stream, naive->log->len);
}

static bool is_free_in(const Naive *naive, guint i, int64_t slab)
{
    return i < naive->blocks->len && BLOCK(i)->slab == slab && !BLOCK(i)->requested_bytes;
}

static bool is_idle_slab(const Naive *naive, guint i)
{
    const NaiveBlock *block = BLOCK(i);
    return !block->requested_bytes && block->address == block->slab &&
           (i + 1 == naive->blocks->len || BLOCK(i + 1)->slab != block->slab);
}

static int64_t release(Naive *naive, guint i)
{
    NaiveBlock block = *BLOCK(i);
    note(naive, "segment_free", block.address, block.bytes, block.stream);
    naive->reserved_bytes -= block.bytes;
    g_array_remove_index(naive->blocks, i);
    return block.bytes;
}

void naive_empty_cache(Naive *naive)
{
    for (guint i = naive->blocks->len; i-- > 0;)
        if (is_idle_slab(naive, i))
            release(naive, i);
}

/* The smallest (`sign` 1) or largest (-1) free block like `wanted`, of its size or more; or -1. */
static int find(const Naive *naive, NaiveBlock wanted, int64_t sign)
{
    int best = -1;
    for (guint i = 0; i < naive->blocks->len; i++) {
        const NaiveBlock *block = BLOCK(i);
        if (block->requested_bytes || block->stream != wanted.stream ||
            block->small != wanted.small || block->bytes < wanted.bytes)
            continue;
        int64_t order = best < 0                             ? -sign
                        : block->bytes != BLOCK(best)->bytes ? block->bytes - BLOCK(best)->bytes
                        : naive->oldest_first && block->birth != BLOCK(best)->birth
                            ? block->birth - BLOCK(best)->birth
                            : block->address - BLOCK(best)->address;
        if (order * sign < 0)
            best = (int)i;
    }
    return best;
}

static int reserve(Naive *naive, NaiveBlock block)
{
    block.bytes = block.small              ? 2 * MIB
                  : block.bytes < 10 * MIB ? naive->large_slab_bytes
                                           : (block.bytes + 2 * MIB - 1) / (2 * MIB) * (2 * MIB);
    if (block.bytes > naive->capacity_bytes - naive->reserved_bytes)
        return -1;
    naive->reserved_bytes += block.bytes;
    block.birth = naive->slab_count++;
    naive->next_slab -= block.bytes;
    block.address = block.slab =
        naive->next_slab - (naive->scatters ? block.birth * 5 % 7 << 40 : 0);
    note(naive, "segment_alloc", block.address, block.bytes, block.stream);
    return (int)g_array_append_val(naive->blocks, block)->len - 1;
}

static bool release_oversize(Naive *naive, NaiveBlock wanted)
{
    wanted.bytes = MAX(wanted.bytes, naive->max_split_bytes);
    int64_t missing_bytes = wanted.bytes;
    int i = find(naive, wanted, 1);
    if (i >= 0)
        return release(naive, (guint)i);
    wanted.bytes = naive->max_split_bytes;
    while (missing_bytes > 0 && (i = find(naive, wanted, -1)) >= 0)
        missing_bytes -= release(naive, (guint)i);
    return missing_bytes <= 0;
}

NaiveBlock naive_alloc(Naive *naive, int64_t bytes, int stream)
{
    NaiveBlock wanted = {.bytes = (bytes + 511) / 512 * 512, .stream = stream};
    wanted.small = wanted.bytes <= MIB;
    bool oversize = wanted.bytes >= naive->max_split_bytes;
    int i = find(naive, wanted, 1);
    if (i >= 0 && BLOCK(i)->bytes >=
                      (oversize ? wanted.bytes + naive->large_slab_bytes : naive->max_split_bytes))
        i = -1;
    if (i < 0)
        i = reserve(naive, wanted);
    if (i < 0 && release_oversize(naive, wanted))
        i = reserve(naive, wanted);
    if (i < 0) {
        naive_empty_cache(naive);
        i = reserve(naive, wanted);
    }
    if (i < 0) {
        note(naive, "oom", 0, wanted.bytes, stream);
        return (NaiveBlock){0};
    }
    NaiveBlock rest = *BLOCK(i);
    rest.address += wanted.bytes;
    rest.bytes -= wanted.bytes;
    if (wanted.small ? rest.bytes >= 512 : !oversize && rest.bytes > MIB) {
        BLOCK(i)->bytes = wanted.bytes;
        g_array_insert_val(naive->blocks, (guint)i + 1, rest);
    }
    BLOCK(i)->requested_bytes = bytes;
    note(naive, "alloc", BLOCK(i)->address, bytes, stream);
    return *BLOCK(i);
}

void naive_free(Naive *naive, int64_t address)
{
    guint i = 0;
    while (BLOCK(i)->address != address)
        i++;
    note(naive, "free_requested", address, BLOCK(i)->requested_bytes, BLOCK(i)->stream);
    note(naive, "free_completed", address, BLOCK(i)->requested_bytes, BLOCK(i)->stream);
    BLOCK(i)->requested_bytes = 0;
    if (is_free_in(naive, i - 1, BLOCK(i)->slab))
        i--;
    while (is_free_in(naive, i + 1, BLOCK(i)->slab)) {
        BLOCK(i)->bytes += BLOCK(i + 1)->bytes;
        g_array_remove_index(naive->blocks, i + 1);
    }
}

int64_t naive_random_size(GRand *random)
{
    static const int64_t boundaries[] = {512, MIB, 10 * MIB, 19 * MIB, 20 * MIB, 64 * MIB};
    if (g_rand_int_range(random, 0, 4) == 0)
        return boundaries[g_rand_int_range(random, 0, G_N_ELEMENTS(boundaries))] +
               g_rand_int_range(random, -1, 2);
    return g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 12, 27));
}
