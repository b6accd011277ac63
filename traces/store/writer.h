/* Writes rows and names into a run database, for one thread at a time. After a failure it does
 * nothing more, and orr_writer_commit() reports the first. */
#pragma once

#include "traces/store/store.h"

/* Rows of one table, side by side: each is its id as an int64_t, then the row struct. */
typedef struct {
    OrrTable table;
    size_t count;
    size_t capacity;
    char *entries;
} OrrRowBlock;

static inline size_t orr_row_block_stride(OrrTable table)
{
    return sizeof(int64_t) + (orr_table_info(table)->row_size + 7) / 8 * 8;
}

typedef struct OrrWriter OrrWriter;

/* As orr_store_new(). Only a live file is set up at once; any other waits for its first write. */
OrrWriter *orr_writer_new(const char *path, OrrStoreMode mode, GError **error);
void orr_writer_free(OrrWriter *writer);

void orr_writer_add_rows(OrrWriter *writer, const OrrRowBlock *block);

/* Those that are new since the last call. */
void orr_writer_add_names(OrrWriter *writer, const OrrNames *names);

/* Marks the run as finished. */
void orr_writer_seal(OrrWriter *writer, const char *digest);

/* Returns the connection. */
sqlite3 *orr_writer_commit(OrrWriter *writer, GError **error);

/* After the last commit: leaves a file whole, by itself, at its path. */
bool orr_writer_publish(OrrWriter *writer, GError **error);
