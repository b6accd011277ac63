/* --exact: where two runs with different digests part ways. */
#pragma once

#include "model/base/base.h"

#include <sqlite3.h>

/* The first row that differs in what a digest covers, in printable words; NULL if none is found.
 * The caller frees it. */
char *orr_first_difference(sqlite3 *base, sqlite3 *new);
