/* The HTML report of a run: one page that holds its own data, styles and scripts. */
#pragma once

#include "traces/store/store.h"

/* A change that was simulated. */
typedef struct {
    const char *title;
    const char *remedy; /* what to change in the program; or, if it does not help, why not */
    const char *flags;  /* that reproduce it */
    OrrTime saved_ns;   /* of `recorded_period_ns` */
    const char *trust;
    bool helps;
} OrrReportAdvice;

/* What the page says that the database does not hold. */
typedef struct {
    const char *title;
    OrrTime period_ns;          /* the step time of the run that is shown */
    OrrTime recorded_period_ns; /* before its what-ifs, or any advice */
    const char *bound;          /* "bound by the host" */
    const char *trust;          /* a grade */
    const char *trust_reason;
    const OrrReportAdvice *advice; /* the best first */
    size_t advice_count;
} OrrReportAbout;

/* The file at `path` appears whole or not at all, and only ever replaces another report; "-" is
 * stdout. The same run always gives the same bytes. */
bool orr_report_write(sqlite3 *database, const OrrReportAbout *about, const char *path,
                      GError **error);
