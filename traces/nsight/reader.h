/* What the stages of reading an export share. */
#pragma once

#include "model/workload/recording.h"
#include "traces/nsight/scan.h"

typedef struct {
    OrrNsightFile file;
    OrrRecording *recording;
    OrrWorkload *workload;
    GStringChunk *texts;
    GHashTable *strings;          /* StringIds: only those that a row refers to become names */
    GHashTable *string_names;     /* the address of such a text to its name */
    GHashTable *processes;        /* (0, pid) to process */
    OrrId default_process;        /* owns the rows that name none */
    GHashTable *threads;          /* (process, tid) to thread */
    GHashTable *contexts;         /* (process, context) to device */
    GHashTable *streams;          /* (process, stream number) to stream */
    GArray *calls;                /* OrrSortKey: by process and correlation */
    OrrSpan extent;               /* of all times so far */
    OrrId first[ORR_TABLE_COUNT]; /* this file's first item in each of the workload's tables */
} OrrNsightReader;

/* The kinds of memory, as exports number them. */
typedef enum {
    ORR_NSIGHT_PAGEABLE,
    ORR_NSIGHT_PINNED,
} OrrNsightMemoryKind;

/* The text of a string id, or NULL; and that text as a name. */
const char *orr_nsight_string(const OrrNsightReader *reader, int64_t id);
OrrName orr_nsight_string_name(OrrNsightReader *reader, int64_t id);
OrrName orr_nsight_name(const OrrNsightReader *reader, const char *text);

/* The pid in a row, or ORR_NULL. */
int64_t orr_nsight_pid(const OrrNsightRow *row);

/* Each is 0 for a row of a process that used no GPU. */
OrrId orr_nsight_process(const OrrNsightReader *reader, const OrrNsightRow *row);
OrrId orr_nsight_thread(OrrNsightReader *reader, const OrrNsightRow *row);

/* The same, but 0 rather than a new thread. */
OrrId orr_nsight_known_thread(const OrrNsightReader *reader, const OrrNsightRow *row);

/* The device that a row's `device` names. */
OrrId orr_nsight_device(OrrNsightReader *reader, OrrId process, const OrrNsightRow *row);

/* An unsigned 32-bit id. 0 for each way in which exports say "none". */
uint32_t orr_nsight_id(int64_t value);

/* Maps from a process and a 32-bit number to an id; 0 is none. */
GHashTable *orr_nsight_map_new(void);
int64_t orr_nsight_key(OrrId process, int64_t number);
OrrId orr_nsight_lookup(GHashTable *map, OrrId process, int64_t number);
void orr_nsight_remember(GHashTable *map, OrrId process, int64_t number, OrrId id);

/* False if `start_ns` is no time. An end that is none, or too early, is moved to the start. Times
 * may be negative until the last stage. */
bool orr_nsight_span(OrrNsightReader *reader, int64_t start_ns, int64_t end_ns, OrrSpan *out_span);

/* "Pageable", "Device", ... */
const char *orr_nsight_memory_word(int64_t kind);

/* The thread that made the call with a row's correlation; 0 if there is none. */
OrrId orr_nsight_caller(const OrrNsightReader *reader, OrrId process, const OrrNsightRow *row);

/* The stages, in their order. */
void orr_nsight_read_work(OrrNsightReader *reader);
void orr_nsight_read_calls(OrrNsightReader *reader);
void orr_nsight_read_syncs(OrrNsightReader *reader);
void orr_nsight_read_memory(OrrNsightReader *reader);
void orr_nsight_read_ranges(OrrNsightReader *reader);
void orr_nsight_read_overheads(OrrNsightReader *reader);
void orr_nsight_describe_devices(OrrNsightReader *reader);
