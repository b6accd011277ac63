/* A synthetic run of two ranks, small enough to work out on paper. small_run.c lists its rows. */
#pragma once

#include "traces/store/store.h"

/* Puts every row but the run row. */
void test_put_small_run(OrrSink *sink);

/* Stores the whole run, and returns `path`. */
const char *test_write_small_run(const char *path);

/* Runs SQL that changes a database. */
void test_alter(const char *path, const char *sql);
