/* The named queries: the files NAME.sql of this folder. The first line of each is its summary. */
#pragma once

#include "model/base/base.h"

/* Their names in alphabetical order. The caller frees them with g_strfreev(). */
char **orr_named_queries(void);

/* The text of one; `name` has no "@". An unknown name gets the nearest suggested. */
const char *orr_named_query(const char *name, GError **error);

/* The caller frees it. */
char *orr_named_query_summary(const char *sql);

/* What a run must have for the query to give rows, from its line "-- Needs ..."; or NULL. The
 * caller frees it. */
char *orr_named_query_needs(const char *sql);
