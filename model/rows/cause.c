/* The columns of the tables in cause.h. */
#include "model/rows/cause.h"

const char *const orr_cause_words[] = {
    "",     "anchor",     "launch",      "stream_order", "stream_wait",
    "sync", "queue_full", "handoff",     "poll",         "collective",
    "host", "device",     "unexplained", "device_full",  NULL};

#define ROW OrrDependency
static const OrrColumn dependency_columns[] = {
    {ORR_ENUM("cause", cause, orr_cause_words)},
    {ORR_TAG("from_point", from)},
    {ORR_TAG("to_point", to)},
    {ORR_INT64("lag_ns", lag_ns)},
    {ORR_INT64("unexplained_ns", unexplained_ns)},
    {ORR_FLAG("inferred", inferred)},
    {ORR_FLAG("coincident", coincident), .since = 2},
    {0},
};
const OrrTableInfo orr_stated_dependency_table = {"stated_dependency_row", sizeof(ROW), sizeof(ROW),
                                                  dependency_columns};
const OrrTableInfo orr_dependency_table = {"dependency_row", 0, sizeof(ROW), dependency_columns};
#undef ROW

#define ROW OrrLink
static const OrrColumn critical_path_columns[] = {
    {ORR_ENUM("cause", cause, orr_cause_words)},
    {ORR_INT64("start_ns", span.start_ns)},
    {ORR_INT64("end_ns", span.end_ns)},
    {ORR_ID("command_id", command, ORR_TABLE_COMMAND)},
    {ORR_ID("thread_id", thread, ORR_TABLE_THREAD)},
    {ORR_ID("scope_id", scope, ORR_TABLE_SCOPE)},
    {ORR_INT64("coincident_ns", coincident_ns), .since = 2},
    {0},
};
const OrrTableInfo orr_critical_path_table = {"link_row", 0, sizeof(ROW), critical_path_columns};
#undef ROW
