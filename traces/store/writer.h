/* Writes rows and names into a run database. After a failure it does nothing more, and
 * orr_writer_commit() reports the first. */
#pragma once

#include "traces/store/block.h"
#include "traces/store/store.h"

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
