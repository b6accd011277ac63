/* The sink: gathers rows into blocks, and decides when and on which thread they are written.
 * Blocks are written in the order in which they fill, so timing never reaches the file. */
#include "traces/store/store.h"

#include "model/rows/digest.h"
#include "traces/store/writer.h"

#include <string.h>

#define BLOCK_ROWS 1024
#define MOST_BLOCKS_IN_FLIGHT 32

/* A live file is committed whenever it has grown by an eighth, within these numbers of rows: a
 * crash loses little of a short run, and a long one is not slowed. */
#define LEAST_COMMIT_ROWS 32
#define MOST_COMMIT_ROWS 16384

struct OrrStore {
    OrrSink sink;
    OrrDigest digest;
    OrrStoreMode mode;
    bool in_memory;
    bool finished;
    bool sealed;
    OrrWriter *writer; /* the thread's, while blocks are in flight */
    OrrRowBlock filling[ORR_TABLE_COUNT];
    uint64_t rows;
    uint64_t commit_at_rows; /* 0: only when asked */

    GThread *thread;
    GAsyncQueue *to_write; /* OrrRowBlock; the store itself stops the thread */
    GAsyncQueue *written;
    size_t in_flight;
};

static void *write_blocks(void *data)
{
    OrrStore *store = data;
    for (void *block; (block = g_async_queue_pop(store->to_write)) != store;) {
        orr_writer_add_rows(store->writer, block);
        g_async_queue_push(store->written, block);
    }
    return NULL;
}

/* Started by the first full block, so that a small run does without. */
static bool has_thread(OrrStore *store)
{
    if (store->mode == ORR_STORE_WHOLE && !store->to_write) {
        store->to_write = g_async_queue_new();
        store->written = g_async_queue_new();
        store->thread = g_thread_try_new("store", write_blocks, store, NULL);
    }
    return store->thread;
}

static void wait_for_thread(OrrStore *store, size_t most_in_flight)
{
    for (; store->in_flight > most_in_flight; store->in_flight--) {
        OrrRowBlock *block = g_async_queue_pop(store->written);
        g_free(block->entries);
        g_free(block);
    }
}

static void write_here(OrrStore *store, OrrRowBlock *block)
{
    orr_writer_add_rows(store->writer, block);
    block->count = 0;
}

static void hand_over(OrrStore *store, OrrRowBlock *block)
{
    wait_for_thread(store, MOST_BLOCKS_IN_FLIGHT - 1);
    OrrRowBlock *full = g_new(OrrRowBlock, 1);
    *full = *block;
    g_async_queue_push(store->to_write, full);
    store->in_flight++;
    block->entries = g_malloc_n(block->capacity, orr_row_block_stride(block->table));
    block->count = 0;
}

static void put_row(OrrSink *sink, OrrTable table, OrrId id, const void *row)
{
    OrrStore *store = (OrrStore *)sink;
    orr_sink_put(&store->digest.sink, table, id, row);

    OrrRowBlock *block = &store->filling[table];
    size_t stride = orr_row_block_stride(table);
    if (block->count == block->capacity) {
        block->capacity = MAX(4, 2 * block->capacity);
        block->entries = g_realloc_n(block->entries, block->capacity, stride);
    }
    int64_t *entry = (void *)(block->entries + block->count++ * stride);
    entry[0] = id;
    memcpy(entry + 1, row, orr_table_info(table)->row_size);

    if (block->count == BLOCK_ROWS)
        (has_thread(store) ? hand_over : write_here)(store, block);
    if (++store->rows == store->commit_at_rows) {
        store->commit_at_rows += CLAMP(store->rows / 8, LEAST_COMMIT_ROWS, MOST_COMMIT_ROWS);
        orr_store_flush(store, NULL); /* the writer remembers a failure */
    }
}

OrrStore *orr_store_new(const char *path, OrrStoreMode mode, OrrNames *names, GError **error)
{
    OrrWriter *writer = orr_writer_new(path, mode, error);
    if (!writer)
        return NULL;
    OrrStore *store = g_new(OrrStore, 1);
    *store = (OrrStore){
        .sink = {names, put_row},
        .digest = orr_digest_start(names),
        .mode = mode,
        .in_memory = !path,
        .writer = writer,
        .commit_at_rows = path && mode == ORR_STORE_LIVE ? LEAST_COMMIT_ROWS : 0,
    };
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        store->filling[table].table = table;
    return store;
}

void orr_store_free(OrrStore *store)
{
    if (!store)
        return;
    if (store->commit_at_rows && !store->finished && orr_store_flush(store, NULL))
        orr_writer_publish(store->writer, NULL);
    if (store->thread) {
        wait_for_thread(store, 0);
        g_async_queue_push(store->to_write, store);
        g_thread_join(store->thread);
    }
    g_clear_pointer(&store->to_write, g_async_queue_unref);
    g_clear_pointer(&store->written, g_async_queue_unref);
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        g_free(store->filling[table].entries);
    orr_writer_free(store->writer);
    g_free(store);
}

OrrSink *orr_store_sink(OrrStore *store)
{
    return &store->sink;
}

sqlite3 *orr_store_flush(OrrStore *store, GError **error)
{
    wait_for_thread(store, 0);
    for (OrrTable table = 0; table < ORR_TABLE_COUNT; table++)
        write_here(store, &store->filling[table]);
    orr_writer_add_names(store->writer, store->sink.names);
    if (store->finished && !store->sealed)
        orr_writer_seal(store->writer, orr_store_digest(store).text);
    store->sealed = store->finished;
    return orr_writer_commit(store->writer, error);
}

bool orr_store_finish(OrrStore *store, GError **error)
{
    store->finished = true;
    /* A database in memory is built only if somebody reads it. */
    return store->in_memory ||
           (orr_store_flush(store, error) && orr_writer_publish(store->writer, error));
}

OrrDigestText orr_store_digest(const OrrStore *store)
{
    return orr_digest_text(&store->digest);
}
