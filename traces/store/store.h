/* The run database: a sink that writes rows to SQLite, and the way back to a workload. */
#pragma once

#include "model/rows/digest.h"
#include "model/workload/workload.h"

#include <sqlite3.h>

/* PRAGMA application_id: "Orry". Its user_version is ORR_FORMAT_VERSION. */
#define ORR_APPLICATION_ID 0x4f727279

/* How long a connection waits for another's lock. */
#define ORR_BUSY_TIMEOUT_MS 5000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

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

/* Opens anybody's SQLite file read-only and defensively, leaving it and its folder untouched. */
sqlite3 *orr_database_open(const char *path, GError **error);

/* An empty database in a temporary file, as defensive as that. */
sqlite3 *orr_database_open_scratch(void);

/* The first value that `sql` gives; 0 if it gives none, or fails. */
int64_t orr_database_integer(sqlite3 *database, const char *sql);

/* The same as text, or NULL. The caller frees it. */
char *orr_database_text(sqlite3 *database, const char *sql);

/* A real one, with an id: a view in its place might never end. */
bool orr_database_has_table(sqlite3 *database, const char *table);

bool orr_database_is_run(sqlite3 *database);

/* The format version of a run database. 0, with an error, unless this release reads it. */
int orr_database_version(sqlite3 *database, const char *path, GError **error);

/* A URI that opens or attaches `path` as orr_database_open() does. The caller frees it. */
char *orr_database_uri(const char *path);

/* Fills an empty workload with the one that a run database holds, checking every reference.
 * `path` is for messages. */
bool orr_store_load(sqlite3 *database, const char *path, OrrWorkload *workload, GError **error);
