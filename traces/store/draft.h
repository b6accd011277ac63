/* A database file in the making. Where the system allows, it has no name until it is published, so
 * that even a killed process leaves nothing behind. Failing that, the next draft removes it. */
#pragma once

#include "traces/store/store.h"

typedef struct OrrDraft OrrDraft;

/* Refuses a `path` that holds anything but a run database. */
OrrDraft *orr_draft_new(const char *path, GError **error);

/* One that is never published. NULL where the system has no files in memory. */
OrrDraft *orr_draft_new_in_memory(void);

/* After its connection has been closed. Discards the file unless it was published. */
void orr_draft_free(OrrDraft *draft);

/* Opens the only connection, which must keep no journal. Returns SQLite's result code. */
int orr_draft_connect(OrrDraft *draft, sqlite3 **out_database);

/* A read past the end gives zeroes and false. After a failure, writes do nothing. */
bool orr_draft_read(OrrDraft *draft, void *bytes, size_t size, int64_t offset);
bool orr_draft_write(OrrDraft *draft, const void *bytes, size_t size, int64_t offset);

/* The errno of the read or write that failed, or 0. */
int orr_draft_errno(const OrrDraft *draft);

/* Puts the file at its path in one step, in place of any run database there. */
bool orr_draft_publish(OrrDraft *draft, GError **error);

/* That path, absolute and with links followed. */
const char *orr_draft_target(const OrrDraft *draft);
