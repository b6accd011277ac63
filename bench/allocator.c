/* How the caching allocator grows with its blocks, and a snapshot's replay with its history. */
#include "bench/bench.h"
#include "model/allocator/caching.h"

#include <stdio.h>
#include <string.h>

#define OPERATIONS 400000
#define REQUESTS 20000

typedef struct {
    OrrCaching *caching;
    GRand *random;
    OrrBlock **blocks;
    gint32 count;
} Heap;

/* Frees a random block if there is one in its slot, and else allocates one. */
static void churn(void *data)
{
    const Heap *heap = data;
    for (int i = 0; i < OPERATIONS; i++) {
        OrrBlock **slot = &heap->blocks[g_rand_int_range(heap->random, 0, heap->count)];
        if (*slot)
            orr_caching_free_block(heap->caching, g_steal_pointer(slot));
        else
            *slot = orr_caching_alloc_block(
                heap->caching, g_rand_int_range(heap->random, 1, 1 << 22), (OrrBlockOwner){0});
    }
}

static Heap heap_new(gint32 count)
{
    Heap heap = {orr_caching_new(&(OrrCachingOptions){0}), g_rand_new_with_seed(1),
                 g_new0(OrrBlock *, (gsize)count), count};
    churn(&heap);
    return heap;
}

static void heap_clear(const Heap *heap)
{
    orr_caching_free(heap->caching);
    g_rand_free(heap->random);
    g_free((void *)heap->blocks);
}

static void put_text(FILE *out, const char *text)
{
    fprintf(out, "\x8c%c%s", (int)strlen(text), text);
}

static void put_field(FILE *out, const char *key, int64_t value)
{
    put_text(out, key);
    fputs("\x8a\x08", out);
    for (int i = 0; i < 8; i++)
        fputc((int)(value >> 8 * i & 0xff), out);
}

static void put_entry(FILE *out, const char *action, OrrBlock block)
{
    fputs("}(", out);
    put_text(out, "action");
    put_text(out, action);
    put_field(out, "addr", block.address);
    put_field(out, "size", block.bytes);
    put_field(out, "time_us", ftell(out));
    fputs("ua", out);
}

/* A synthetic cold history, in which a tenth of the requests are alive at a time. */
static const char *write_snapshot(const char *path, gint32 requests)
{
    g_autoptr(OrrCaching) caching = orr_caching_new(&(OrrCachingOptions){0});
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree OrrBlock **blocks = g_new0(OrrBlock *, (gsize)requests / 10);
    FILE *out = fopen(path, "wb");
    if (!out)
        return path;
    fputs("\x80\x04}(", out);
    put_text(out, "segments");
    fputs("]", out);
    put_text(out, "device_traces");
    fputs("]]", out);
    for (gint32 i = 0; i < requests; i++) {
        OrrBlock **slot = &blocks[g_rand_int_range(random, 0, requests / 10)];
        if (*slot) {
            put_entry(out, "free_completed", **slot);
            orr_caching_free_block(caching, *slot);
        }
        int64_t before_bytes = orr_caching_use(caching).reserved_bytes;
        *slot = orr_caching_alloc_block(caching, g_rand_int_range(random, 1, 1 << 24),
                                        (OrrBlockOwner){0});
        int64_t grown_bytes = orr_caching_use(caching).reserved_bytes - before_bytes;
        if (grown_bytes)
            put_entry(out, "segment_alloc", (OrrBlock){(*slot)->address, grown_bytes});
        put_entry(out, "alloc", **slot);
    }
    fputs("au.", out);
    (void)fclose(out); /* a short file fails the replay */
    return path;
}

BENCH(allocator)
{
    const char *brief = write_snapshot("short.pickle", REQUESTS);
    const char *lengthy = write_snapshot("long.pickle", 10 * REQUESTS);
    BenchWork once = BENCH_COMMAND(bench_orrery(), "replay", brief, "-o", "run.db");
    BenchWork tenfold = BENCH_COMMAND(bench_orrery(), "replay", lengthy, "-o", "run.db");
    if (bench_race(&tenfold, &once, 2)) {
        bench_row("ten times the snapshot", tenfold.seconds / once.seconds, "x the time",
                  BENCH_AT_MOST, 13);
        bench_row("ten times the snapshot", (double)tenfold.peak_bytes / (double)once.peak_bytes,
                  "x the memory", BENCH_AT_MOST, 13);
    }

    /* A logarithm would give 1.7 were it not for the processor's caches, and a scan 100. */
    Heap few = heap_new(1000);
    Heap many = heap_new(100000);
    BenchWork among_few = BENCH_FUNCTION(churn, &few);
    BenchWork among_many = BENCH_FUNCTION(churn, &many);
    if (bench_race(&among_many, &among_few, 3))
        bench_row("an operation among 100 times the blocks", among_many.seconds / among_few.seconds,
                  "x the time", BENCH_AT_MOST, 4);
    heap_clear(&few);
    heap_clear(&many);
}
