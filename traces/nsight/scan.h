/* Scans the tables of an export. Versions differ in which tables and columns they have, so any
 * table may be missing, and columns are found by name. */
#pragma once

#include "model/base/base.h"

#include <sqlite3.h>

/* One row of any table: scan.c says which column fills each field. A number is ORR_NULL, and
 * the text NULL, where the column is missing or holds something else. */
typedef struct {
    int64_t start, end, id, type;
    int64_t global_pid, global_tid, pid, device, context, stream, correlation;
    int64_t name, demangled_name, short_name, mangled_name;
    int64_t grid[3], block[3], static_shared, dynamic_shared, registers;
    int64_t bytes, address, source_kind, target_kind, memory_kind;
    int64_t graph, event, event_sync;
    const char *text; /* valid until the next row */
} OrrNsightRow;

typedef enum {
    ORR_NSIGHT_STRINGS,
    ORR_NSIGHT_SESSION,
    ORR_NSIGHT_KERNELS,
    ORR_NSIGHT_COPIES,
    ORR_NSIGHT_FILLS,
    ORR_NSIGHT_GRAPHS,
    ORR_NSIGHT_CALLS,
    ORR_NSIGHT_EVENTS,
    ORR_NSIGHT_SYNCS,
    ORR_NSIGHT_RANGES,
    ORR_NSIGHT_DRIVER_OVERHEAD,
    ORR_NSIGHT_PROFILER_OVERHEAD,
    ORR_NSIGHT_MEMORY,
    ORR_NSIGHT_THREADS,
    ORR_NSIGHT_GPUS,
    ORR_NSIGHT_OLD_GPUS,
    ORR_NSIGHT_GPU_NUMBERS,
    ORR_NSIGHT_CONTEXTS,
    ORR_NSIGHT_OLD_CONTEXTS,
    ORR_NSIGHT_STREAMS,
    ORR_NSIGHT_TABLE_COUNT
} OrrNsightTable;

typedef struct {
    sqlite3 *database;
    const char *path;
    GError *error; /* the first failure, after which scans are empty */
} OrrNsightFile;

/* Sets the file's error unless it is an export. */
void orr_nsight_recognize(OrrNsightFile *file);

typedef void (*OrrNsightVisit)(void *data, const OrrNsightRow *row);

/* Visits each row, in the file's order. `only` names the one column to read, or is NULL for all.
 * A visitor stops the scan by setting the file's error. */
void orr_nsight_scan(OrrNsightFile *file, OrrNsightTable table, const char *only,
                     OrrNsightVisit visit, void *data);
