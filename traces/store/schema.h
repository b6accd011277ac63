/* The schema of a run database: tables generated from model/rows/, and the files in schema/. */
#pragma once

#include "traces/store/store.h"

/* Creates all of it in an empty database. Returns SQLite's result code. */
int orr_schema_create(sqlite3 *database);
