/* The run database: a sink that writes rows to SQLite, and the way back to a workload. */
#pragma once

#include "model/rows/digest.h"
#include "model/workload/workload.h"
#include "traces/store/database.h"

typedef enum {
    ORR_STORE_WHOLE, /* appears by rename when finished; fastest with ids in order */
    ORR_STORE_LIVE,  /* committed as it goes, and marked partial until finished */
} OrrStoreMode;

typedef struct OrrStore OrrStore;

/* With a NULL `path` the database is in memory. Replaces only a run database or an empty
 * file. `names` must outlive the store. */
OrrStore *orr_store_new(const char *path, OrrStoreMode mode, OrrNames *names, GError **error);

/* An unfinished ORR_STORE_WHOLE store leaves nothing behind. */
void orr_store_free(OrrStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrStore, orr_store_free)

OrrSink *orr_store_sink(OrrStore *store);

/* Writes and commits the rows put so far. Returns the connection, which the store owns, for
 * reading them; NULL if any write has failed. */
sqlite3 *orr_store_flush(OrrStore *store, GError **error);

/* After the run row: adds the digest, commits and puts the file in place. A store in memory can
 * still be flushed and read afterwards. */
bool orr_store_finish(OrrStore *store, GError **error);

/* Of the rows put so far. */
OrrDigestText orr_store_digest(const OrrStore *store);

/* Fills an empty workload with the one that a run database holds, checking every reference.
 * `path` is for messages. */
bool orr_store_load(sqlite3 *database, const char *path, OrrWorkload *workload, GError **error);
