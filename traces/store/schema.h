/* The schema of a run database: tables generated from model/rows/, and the files in schema/. */
#pragma once

#include "traces/store/store.h"

/* Each returns SQLite's result code. First, in an empty database: */
int orr_schema_create_tables(sqlite3 *database);

/* Then the views and indexes, and the tables of names and of the digest. */
int orr_schema_complete(sqlite3 *database);
