/* Numbers the tracks, and writes the fields that all events share. */
#include "traces/export/events.h"

/* Added to every time, since profilers write 0 for a timestamp that they lost. */
#define ORIGIN_NS 1000000000

/* Above any device's pid, and any stream's number. */
#define FIRST_MADE_UP_ID 1000000

#define DRAIN_BYTES (64 << 10)

OrrTrack orr_host_track(OrrId process, int64_t tid)
{
    return (OrrTrack){process, FIRST_MADE_UP_ID + (int64_t)process, tid};
}

OrrTrack orr_thread_track(const OrrExporter *exporter, OrrId id)
{
    const OrrThread *thread = &orr_threads(exporter->workload)[id];
    return orr_host_track(thread->process, thread->number == ORR_NULL ? id : thread->number);
}

OrrTrack orr_device_track(const OrrExporter *exporter, OrrId id, int64_t tid)
{
    const OrrDevice *device = &orr_devices(exporter->workload)[id];
    return (OrrTrack){device->process,
                      exporter->only_process ? MAX(device->ordinal, 0) : (int64_t)id, tid};
}

OrrTrack orr_stream_track(const OrrExporter *exporter, OrrId id)
{
    const OrrStream *stream = &orr_streams(exporter->workload)[id];
    bool numbered = stream->number >= 0 && stream->kind != ORR_STREAM_DIRECT;
    return orr_device_track(exporter, stream->device,
                            numbered ? stream->number : FIRST_MADE_UP_ID + (int64_t)id);
}

void orr_trace_begin_event(OrrExporter *exporter, const char *phase, const char *category,
                           const char *name, OrrTrack track, OrrTime time_ns)
{
    OrrJsonWriter *json = &exporter->json;
    if (json->text->len >= DRAIN_BYTES)
        orr_output_drain(exporter->output, json->text);
    orr_json_begin_object(json, NULL);
    orr_json_put_string(json, "ph", phase);
    if (category)
        orr_json_put_string(json, "cat", category);
    orr_json_put_string(json, "name", name);
    orr_json_put_integer(json, "pid", track.pid);
    orr_json_put_integer(json, "tid", track.tid);
    orr_json_put_decimal(json, "ts", time_ns == ORR_NULL ? 0 : ORIGIN_NS + time_ns, 3);
}

void orr_trace_begin_span(OrrExporter *exporter, const char *category, const char *name,
                          OrrTrack track, OrrSpan span)
{
    orr_trace_begin_event(exporter, "X", category, name, track, span.start_ns);
    orr_json_put_decimal(&exporter->json, "dur", orr_span_ns(span), 3);
    orr_json_begin_object(&exporter->json, "args");
}

void orr_trace_end_args(OrrExporter *exporter)
{
    orr_json_end(&exporter->json);
    orr_json_end(&exporter->json);
}

void orr_trace_put_number(OrrExporter *exporter, const char *key, int64_t number)
{
    if (number != ORR_NULL)
        orr_json_put_integer(&exporter->json, key, number);
}

void orr_trace_put_int32(OrrExporter *exporter, const char *key, int32_t number)
{
    orr_trace_put_number(exporter, key, number == ORR_NULL32 ? ORR_NULL : number);
}

void orr_trace_put_name(OrrExporter *exporter, const char *key, OrrName name)
{
    if (name)
        orr_json_put_string(&exporter->json, key, orr_workload_text(exporter->workload, name));
}

void orr_trace_put_list(OrrExporter *exporter, const char *key, OrrName name)
{
    const char *text = orr_workload_text(exporter->workload, name);
    if (text[0] != '[')
        return;
    g_autoptr(GString) copy = g_string_new(NULL);
    OrrJsonValue value;
    orr_json_set_text(exporter->checker, text, strlen(text), "", 1);
    orr_json_next(exporter->checker, &value);
    orr_json_copy(exporter->checker, copy);
    if (!orr_json_stopped(exporter->checker))
        orr_json_put_raw(&exporter->json, key, copy->str);
}
