/* Lets SQLite reach a draft: its own file system opens only names. */
#pragma once

#include "traces/output/draft.h"

#include <sqlite3.h>

typedef struct OrrVfs OrrVfs;

/* `draft` must outlive it. */
OrrVfs *orr_vfs_new(OrrDraft *draft);

/* After its connection has been closed. */
void orr_vfs_free(OrrVfs *vfs);

/* Opens the only connection, which must keep no journal. Returns SQLite's result code. */
int orr_vfs_connect(OrrVfs *vfs, sqlite3 **out_database);
