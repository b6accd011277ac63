/* The caching allocator: each rule by example, then all of them against a naive model. */
#include "model/allocator/caching.h"
#include "tests/allocator/naive.h"
#include "tests/support/test.h"

#define MIB ORR_MIB
#define NEW(...) orr_caching_new(&(OrrCachingOptions){__VA_ARGS__})

static OrrBlock *take(OrrCaching *caching, int64_t bytes)
{
    return orr_caching_alloc_block(caching, bytes, (OrrBlockOwner){0});
}

static int64_t reserved(const OrrCaching *caching)
{
    return orr_caching_use(caching).reserved_bytes;
}

static const struct {
    int64_t request, block, slab;
} first_requests[] = {
    {1, 512, 2 * MIB},
    {513, 1024, 2 * MIB},
    {MIB, MIB, 2 * MIB},
    {MIB + 1, MIB + 512, 20 * MIB},
    {10 * MIB - 512, 10 * MIB - 512, 20 * MIB},
    {10 * MIB, 10 * MIB, 10 * MIB},
    {11 * MIB - 512, 11 * MIB - 512, 12 * MIB},
    {11 * MIB, 12 * MIB, 12 * MIB}, /* a rest of 1 MiB is not split off */
};

TEST_LOOP(caching, rounds_requests_and_slabs, G_N_ELEMENTS(first_requests))
{
    g_autoptr(OrrCaching) caching = NEW(0);
    ck_assert_int_eq(take(caching, first_requests[_i].request)->bytes, first_requests[_i].block);
    ck_assert_int_eq(reserved(caching), first_requests[_i].slab);
}

TEST(caching, reuses_a_block_only_for_its_owner)
{
    g_autoptr(OrrCaching) caching = NEW(0);
    OrrBlock *block = take(caching, 30 * MIB);
    int64_t address = block->address;
    orr_caching_free_block(caching, block);
    ck_assert_int_ne(
        orr_caching_alloc_block(caching, 30 * MIB, (OrrBlockOwner){.stream = 1})->address, address);
    ck_assert_int_ne(
        orr_caching_alloc_block(caching, 30 * MIB, (OrrBlockOwner){.graph_pool = 1})->address,
        address);
    ck_assert_int_eq(take(caching, 30 * MIB)->address, address);
}

TEST(caching, one_live_block_strands_its_slab)
{
    g_autoptr(OrrCaching) caching = NEW(.capacity_bytes = 120 * MIB);
    orr_caching_free_block(caching, take(caching, 100 * MIB));
    OrrBlock *pin = take(caching, 2 * MIB);
    ck_assert_int_eq(orr_caching_use(caching).stranded_bytes, 98 * MIB);
    ck_assert_ptr_null(take(caching, 110 * MIB));
    ck_assert_int_eq(orr_caching_use(caching).wanted_bytes, 210 * MIB);

    orr_caching_free_block(caching, pin);
    ck_assert_ptr_nonnull(take(caching, 110 * MIB));
    ck_assert_int_eq(reserved(caching), 110 * MIB);
    ck_assert_int_eq(orr_caching_use(caching).retries, 2);
}

TEST(caching, max_split_size_keeps_large_slabs_whole)
{
    g_autoptr(OrrCaching) caching =
        NEW(.settings.max_split_bytes = 64 * MIB, .capacity_bytes = 130 * MIB);
    orr_caching_free_block(caching, take(caching, 100 * MIB));
    take(caching, 2 * MIB);
    ck_assert_int_eq(reserved(caching), 120 * MIB);
    OrrBlock *near = take(caching, 82 * MIB);
    ck_assert_int_eq(near->bytes, 100 * MIB);
    orr_caching_free_block(caching, near);
    ck_assert_int_eq(take(caching, 70 * MIB)->bytes, 70 * MIB); /* in place of the oversize one */
    ck_assert_int_eq(orr_caching_use(caching).retries, 0);
}

TEST(caching, emptying_spares_graph_pools)
{
    g_autoptr(OrrCaching) caching = NEW(0);
    OrrBlock *captured =
        orr_caching_alloc_block(caching, 30 * MIB, (OrrBlockOwner){.graph_pool = 1});
    OrrBlock range = *captured;
    orr_caching_free_block(caching, captured);
    orr_caching_free_block(caching, take(caching, 50 * MIB));
    orr_caching_empty_cache(caching);
    ck_assert_int_eq(reserved(caching), 30 * MIB);
    orr_caching_release(caching, range);
    ck_assert_int_eq(reserved(caching), 0);
}

TEST(caching, expandable_slabs_grow_and_shrink_by_pages)
{
    g_autoptr(OrrCaching) caching = NEW(.settings.expandable = true, .capacity_bytes = 140 * MIB);
    OrrBlock *first = take(caching, 70 * MIB);
    int64_t base = first->address;
    ck_assert_int_eq(reserved(caching), 80 * MIB);
    ck_assert_int_eq(take(caching, 15 * MIB)->address, base + 70 * MIB);
    ck_assert_int_eq(reserved(caching), 100 * MIB);

    orr_caching_free_block(caching, first);
    ck_assert_int_eq(take(caching, 90 * MIB)->address, base + 85 * MIB);
    ck_assert_int_eq(reserved(caching), 120 * MIB); /* three pages went from the front to the end */
    ck_assert_int_eq(take(caching, 18 * MIB)->address, base);
}

TEST(caching, rounds_to_divisions_of_a_power_of_two)
{
    OrrCachingSettings settings = {.divisions = {[0] = 4, [8] = 2}};
    ck_assert_int_eq(orr_caching_round(&settings, 1200), 1536);
    ck_assert_int_eq(orr_caching_round(&settings, 4097), 5120);
    ck_assert_int_eq(orr_caching_round(&settings, 4 * MIB + 1), 4 * MIB + 512);
    ck_assert_int_eq(orr_caching_round(&settings, 256 * MIB), 256 * MIB);
    ck_assert_int_eq(orr_caching_round(&settings, 257 * MIB), 384 * MIB);
}

TEST(caching, settings_survive_their_text)
{
    OrrCachingSettings settings = {128 * MIB, 64 * MIB, {[0] = 2, [15] = 8}, true, false, 48 * MIB};
    OrrCachingSettings parsed =
        orr_caching_settings_parse(test_keep(orr_caching_settings_format(&settings)));
    ck_assert_int_eq(parsed.max_split_bytes, 128 * MIB);
    ck_assert_int_eq(parsed.max_slack_bytes, 64 * MIB);
    ck_assert_mem_eq(parsed.divisions, settings.divisions, sizeof settings.divisions);
    ck_assert(parsed.expandable);
    ck_assert_int_eq(parsed.large_slab_bytes, 48 * MIB);
    ck_assert_int_eq(orr_caching_settings_parse("large_segment_size_mb:10").large_slab_bytes, 0);
}

TEST(caching, refuses_a_starting_state_that_overlaps)
{
    g_autoptr(OrrCaching) caching = NEW(0);
    ck_assert(
        orr_caching_adopt_slab(caching, &(OrrPoolSlab){.address = MIB, .bytes = 20 * MIB}, 1));
    ck_assert_ptr_nonnull(orr_caching_adopt_block(caching, (OrrBlock){5 * MIB, 4 * MIB}));
    ck_assert_ptr_null(orr_caching_adopt_block(caching, (OrrBlock){8 * MIB, 4 * MIB}));
    ck_assert(!orr_caching_adopt_slab(caching,
                                      &(OrrPoolSlab){.address = 20 * MIB, .bytes = 20 * MIB}, 1));
    ck_assert_int_eq(take(caching, 4 * MIB)->address, MIB);
    ck_assert_ptr_null(take(caching, INT64_MAX));
}

TEST_LOOP(caching, agrees_with_a_naive_model, 24)
{
    int64_t capacity_bytes = _i % 2 ? 900 * MIB : 0;
    int64_t max_split_bytes = _i % 3 ? 0 : 64 * MIB;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_auto(Naive) naive = naive_new(capacity_bytes, max_split_bytes);
    naive.oldest_first = naive.scatters = _i >= 12;
    naive.large_slab_bytes = _i % 4 == 3 ? 48 * MIB : 20 * MIB;
    g_autoptr(OrrCaching) caching =
        NEW(.settings.max_split_bytes = max_split_bytes,
            .settings.oldest_first = naive.oldest_first,
            .settings.large_slab_bytes = naive.large_slab_bytes, .capacity_bytes = capacity_bytes);
    OrrBlock *slots[150] = {0};
    for (int turn = 0; turn < 3000; turn++) {
        OrrBlock **slot = &slots[g_rand_int_range(random, 0, G_N_ELEMENTS(slots))];
        if (turn % 700 == 699) {
            naive_empty_cache(&naive);
            orr_caching_empty_cache(caching);
        } else if (*slot) {
            naive_free(&naive, (*slot)->address);
            orr_caching_free_block(caching, g_steal_pointer(slot));
        } else {
            int64_t bytes = naive_random_size(random);
            int stream = g_rand_int_range(random, 0, 3);
            NaiveBlock expected = naive_alloc(&naive, bytes, stream);
            orr_caching_suggest_address(caching, expected.slab);
            *slot = orr_caching_alloc_block(caching, bytes,
                                            (OrrBlockOwner){.stream = (uint32_t)stream});
            OrrBlock got = *slot ? **slot : (OrrBlock){0};
            if (got.address != expected.address || got.bytes != expected.bytes)
                ck_abort_msg("turn %d: another block than the naive model's", turn);
        }
        if (reserved(caching) != naive.reserved_bytes)
            ck_abort_msg("turn %d: another total than the naive model's", turn);
    }
}

TEST_LOOP(caching, expandable_blocks_never_overlap_and_all_pages_return, 6)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autoptr(OrrCaching) caching = NEW(.settings.expandable = true, .capacity_bytes = 600 * MIB);
    OrrBlock *slots[100] = {0};
    for (int turn = 0; turn < 3000; turn++) {
        OrrBlock **slot = &slots[g_rand_int_range(random, 0, G_N_ELEMENTS(slots))];
        if (*slot) {
            orr_caching_free_block(caching, g_steal_pointer(slot));
            continue;
        }
        OrrBlock *block = take(caching, naive_random_size(random));
        for (size_t i = 0; block && i < G_N_ELEMENTS(slots); i++)
            if (slots[i] && slots[i]->address < block->address + block->bytes &&
                block->address < slots[i]->address + slots[i]->bytes)
                ck_abort_msg("turn %d: two blocks overlap", turn);
        *slot = block;
        if (reserved(caching) > 600 * MIB)
            ck_abort_msg("turn %d: past the capacity", turn);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++)
        if (slots[i])
            orr_caching_free_block(caching, slots[i]);
    orr_caching_empty_cache(caching);
    ck_assert_int_eq(reserved(caching), 0);
}
