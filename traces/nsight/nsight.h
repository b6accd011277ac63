/* Reads the SQLite export of an Nsight Systems report. doc/nsight.md says what it takes from it. */
#pragma once

#include "model/workload/recording.h"

#include <sqlite3.h>

/* Adds a process for each one that used a GPU, in order of pid. Refuses a database that is no
 * export, is damaged, or has no GPU activity. `path` is for messages. */
bool orr_nsight_read(sqlite3 *database, const char *path, OrrRecording *recording, GError **error);
