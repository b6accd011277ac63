/* The tracks of a trace, and the parts of its events. */
#pragma once

#include "model/workload/workload.h"
#include "traces/json/json.h"
#include "traces/json/writer.h"
#include "traces/output/output.h"

typedef struct {
    OrrWorkload *workload;
    OrrOutput *output;
    OrrJsonWriter json;
    OrrId only_process;     /* 0 for several */
    const OrrSpan *windows; /* by process: the host time to write; NULL for all */
    OrrJson *checker;       /* of the JSON that the database holds */
} OrrExporter;

/* One row in a trace viewer. */
typedef struct {
    OrrId process;
    int64_t pid;
    int64_t tid;
} OrrTrack;

OrrTrack orr_host_track(OrrId process, int64_t tid);
OrrTrack orr_thread_track(const OrrExporter *exporter, OrrId id);
OrrTrack orr_device_track(const OrrExporter *exporter, OrrId id, int64_t tid);
OrrTrack orr_stream_track(const OrrExporter *exporter, OrrId id);

/* Leaves the event's object open. `category` may be NULL. */
void orr_trace_begin_event(OrrExporter *exporter, const char *phase, const char *category,
                           const char *name, OrrTrack track, OrrTime time_ns);

/* Writes up to the inside of its args, which orr_trace_end_args() closes with the event. */
void orr_trace_begin_span(OrrExporter *exporter, const char *category, const char *name,
                          OrrTrack track, OrrSpan span);
void orr_trace_end_args(OrrExporter *exporter);

/* Each leaves out a null. */
void orr_trace_put_number(OrrExporter *exporter, const char *key, int64_t number);
void orr_trace_put_int32(OrrExporter *exporter, const char *key, int32_t number);
void orr_trace_put_name(OrrExporter *exporter, const char *key, OrrName name);

/* A list that was stored as JSON, unless it was cut at the limit on names. */
void orr_trace_put_list(OrrExporter *exporter, const char *key, OrrName name);
