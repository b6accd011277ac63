/* Finds device work whose recorded length cannot be true. Work does overlap on a stream, and clocks
 * do drift, so it takes two signs, or one that is gross. */
#include "model/workload/damage.h"

#include "model/base/sort.h"

/* How far work must run past a synchronize that the next work on its stream ended before. In the
 * public recordings no command outlasts the next at all. */
#define OVERRUN_NS 100000

/* With one sign only: how far past it, and how many times as long as it had until then. Drift is
 * reported in milliseconds, and an overrun of 1.6 s on a kernel of 10 us. */
#define GROSS_OVERRUN_NS 500000000
#define GROSS_FACTOR 10

/* Streams and devices share the keys of the synchronizes that wait for them. */
static int64_t sync_key(OrrId stream, OrrId device, OrrId call)
{
    return (stream ? (int64_t)stream : -(int64_t)device) * (INT64_C(1) << 32) + call;
}

/* A device synchronize that names no device is for its process's only one, if it has only one. */
static GArray *list_syncs(const OrrWorkload *workload)
{
    g_autofree OrrId *only_devices = g_new0(OrrId, workload->tables[ORR_TABLE_PROCESS]->len);
    g_autofree bool *seen = g_new0(bool, workload->tables[ORR_TABLE_PROCESS]->len);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_DEVICE); id++) {
        OrrId process = orr_devices(workload)[id].process;
        only_devices[process] = seen[process] ? 0 : id;
        seen[process] = true;
    }
    GArray *syncs = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_CALL); id++) {
        const OrrCall *call = &orr_calls(workload)[id];
        OrrId stream = call->kind == ORR_CALL_STREAM_SYNC ? call->stream : 0;
        OrrId device = call->device;
        if (call->kind == ORR_CALL_DEVICE_SYNC && !device)
            device = only_devices[orr_threads(workload)[call->thread].process];
        if (stream || device)
            g_array_append_vals(syncs, &(OrrSortKey){sync_key(stream, device, id), 0, id}, 1);
    }
    orr_sort_keys((void *)syncs->data, syncs->len);
    return syncs;
}

/* When the first synchronize of a stream or device to follow `call` returns, or ORR_MAX_TIME. */
static OrrTime next_sync_ns(const OrrWorkload *workload, const GArray *syncs, OrrId stream,
                            OrrId device, OrrId call)
{
    const OrrSortKey *keys = (const void *)syncs->data;
    size_t at = orr_sort_find(keys, syncs->len, sync_key(stream, device, call));
    bool found = call && at < syncs->len && keys[at].major <= sync_key(stream, device, UINT32_MAX);
    return found ? orr_calls(workload)[keys[at].id].recorded.end_ns : ORR_MAX_TIME;
}

/* When a synchronize that waited for the command returned, or ORR_MAX_TIME. */
static OrrTime waited_ns(const OrrWorkload *workload, const GArray *syncs,
                         const OrrCommand *command)
{
    OrrId device = orr_streams(workload)[command->stream].device;
    OrrTime by_stream_ns = next_sync_ns(workload, syncs, command->stream, 0, command->call);
    OrrTime by_device_ns = next_sync_ns(workload, syncs, 0, device, command->call);
    return MIN(by_stream_ns, by_device_ns);
}

static bool grossly_past(OrrSpan span, OrrTime limit_ns)
{
    OrrTime overrun_ns = span.end_ns - limit_ns;
    return span.start_ns <= limit_ns && overrun_ns > GROSS_OVERRUN_NS &&
           overrun_ns / GROSS_FACTOR > limit_ns - span.start_ns;
}

/* The sound work that follows a command on its stream. */
typedef struct {
    const OrrCommand *next;
    OrrTime end_ns; /* the latest */
} Later;

static bool overruns(const OrrWorkload *workload, const GArray *syncs, const OrrCommand *command,
                     Later later)
{
    OrrSpan span = command->recorded;
    if (later.next && span.end_ns <= later.next->recorded.end_ns)
        return false;
    OrrTime sync_ns = waited_ns(workload, syncs, command);
    if (sync_ns == ORR_MAX_TIME)
        return later.next && grossly_past(span, later.end_ns);
    if (later.next && later.next->recorded.end_ns <= sync_ns)
        return span.end_ns - sync_ns > OVERRUN_NS;
    return grossly_past(span, sync_ns);
}

bool orr_recording_drop_overruns(OrrRecording *recording)
{
    OrrWorkload *workload = recording->workload;
    g_autoptr(GArray) syncs = list_syncs(workload);
    g_autofree Later *laters = g_new0(Later, workload->tables[ORR_TABLE_STREAM]->len);
    bool changed = false;
    for (OrrId id = orr_workload_count(workload, ORR_TABLE_COMMAND); id > 0; id--) {
        OrrCommand *command = &orr_commands(workload)[id];
        Later *later = &laters[command->stream];
        if (command->recorded.start_ns == ORR_NULL)
            continue;
        if (!overruns(workload, syncs, command, *later)) {
            *later = (Later){command, MAX(later->end_ns, command->recorded.end_ns)};
            continue;
        }
        command->recorded = ORR_NO_SPAN;
        changed = true;
        orr_recording_diagnose(recording, orr_stream_process(workload, command->stream),
                               ORR_DIAGNOSTIC_IMPOSSIBLE_DURATION, 1,
                               "device work ends long after what waited for it, so its times are "
                               "not used and it takes none (\"%.80s\" is one)",
                               orr_workload_text(workload, command->name));
    }
    return changed;
}
