/* Turns SQLite's complaint about a statement into an error that shows the place. */
#pragma once

#include "traces/store/store.h"

/* Just after preparing the part of `sql` from `statement` on has failed. Returns false. */
bool orr_query_explain_failure(sqlite3 *database, const char *sql, const char *statement,
                               GError **error);
