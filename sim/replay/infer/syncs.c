/* Calls that wait for streams: synchronizes, frees, blocking copies, and any call that is seen to.
 */
#include "sim/replay/infer/syncs.h"

#include "sim/replay/infer/evidence.h"

#include <string.h>

/* CUDA stages a pageable upload up to this size and returns at once. */
#define STAGED_UPLOAD_BYTES 65536

/* A call with no business waiting must last this long before it is suspected of it. Of real
 * launches that nothing holds up, 99% take under 22 us. */
#define SUSPICIOUS_CALL_NS 50000

/* How far back a wait looks for a command that the clocks allow. It only bounds the time. */
#define MOST_COMMANDS_BACK 16

static OrrPoint end_of(OrrId call)
{
    return orr_point(ORR_POINT_CALL_END, call);
}

/* For a wait that is certain: where the clocks have it over before `command` starts, it takes the
 * last command that they allow. */
static void certainly_after(OrrInference *inference, OrrId command, OrrId call,
                            OrrEvidence evidence)
{
    for (int i = 0; command && i < MOST_COMMANDS_BACK; i++) {
        if (orr_infer_after(inference, command, end_of(call), ORR_CAUSE_SYNC, evidence))
            return;
        command = orr_dag_command(inference->dag, command)->previous;
    }
}

/* The command, if any, whose end emptied its stream last while `call` was waiting. */
static OrrId last_to_drain(const OrrInference *inference, OrrId call, OrrTime since_ns)
{
    OrrTime end_ns = orr_infer_call_span(inference, call).end_ns;
    return orr_infer_last_to_end(inference,
                                 (OrrSuspect){.process = orr_dag_call_process(inference->dag, call),
                                              .window = {since_ns, end_ns + ORR_CLOCK_TOLERANCE_NS},
                                              .issued_by = call,
                                              .drains = true});
}

/* The stream that a synchronize most likely named: the thread's current one, unless the call
 * plainly lasted until another drained; failing that, the latest one that was idle. */
static OrrId guess_stream(OrrInference *inference, OrrId call)
{
    OrrSpan span = orr_infer_call_span(inference, call);
    const OrrId *recent = orr_infer_team(inference, call)->recent;
    OrrId idle = 0;
    for (size_t i = 0; !idle && i < ORR_RECENT_STREAMS && recent[i]; i++)
        if (orr_infer_done_by(inference, inference->streams[recent[i]].latest, span.end_ns))
            idle = recent[i];

    OrrTime idle_since_ns = span.start_ns;
    if (idle && idle == recent[0])
        idle_since_ns =
            ORR_PROMPT_NS +
            MAX(span.start_ns,
                orr_infer_command_span(inference, inference->streams[idle].latest).end_ns);
    OrrId drained = last_to_drain(inference, call, idle_since_ns);
    if (drained)
        return orr_infer_stream_of(inference, drained);
    return idle || recent[1] ? idle : recent[0];
}

/* A graph that was launched on a stream holds it until all its branches end. */
static void after_branches(OrrInference *inference, OrrId tail, OrrId call)
{
    const OrrDagCommand *command = orr_dag_command(inference->dag, tail);
    if (!command->segment || !command->call)
        return;
    OrrId last = last_to_drain(inference, call, command->recorded.end_ns);
    if (last && orr_dag_command(inference->dag, last)->call == command->call)
        orr_infer_after(inference, last, end_of(call), ORR_CAUSE_SYNC, ORR_DEDUCED);
}

typedef struct {
    OrrInference *inference;
    OrrId call;
} Synchronize;

static void after_blocking_stream(void *work, OrrCause cause, void *data)
{
    const Synchronize *sync = data;
    OrrId command = GPOINTER_TO_UINT(work);
    if (cause == ORR_CAUSE_STREAM_WAIT &&
        orr_infer_done_by(sync->inference, command,
                          orr_infer_call_span(sync->inference, sync->call).end_ns))
        orr_infer_after(sync->inference, command, end_of(sync->call), ORR_CAUSE_SYNC, ORR_DEDUCED);
}

void orr_infer_stream_sync(OrrInference *inference, OrrId call)
{
    OrrId named = orr_calls(inference->workload)[call].stream;
    OrrId stream = named ? named : guess_stream(inference, call);
    if (!stream)
        return;
    OrrId latest = inference->streams[stream].latest;
    certainly_after(inference, latest, call, orr_recorded_if(named));
    after_branches(inference, latest, call);
    if (inference->streams[stream].order.kind == ORR_STREAM_LEGACY)
        orr_stream_order_visit(&inference->streams[stream].order, after_blocking_stream,
                               &(Synchronize){inference, call});
}

/* Also for frees, which drain the device only if the recording agrees. */
void orr_infer_device_sync(OrrInference *inference, OrrId call)
{
    OrrId named = orr_calls(inference->workload)[call].device;
    OrrId stream = named ? 0 : guess_stream(inference, call);
    OrrDeviceState *device =
        named ? &inference->devices[named]
              : orr_infer_device_of(inference,
                                    stream ? stream : orr_infer_team(inference, call)->recent[0]);
    bool is_free = orr_dag_call(inference->dag, call)->kind == ORR_CALL_FREE;
    if (is_free &&
        !orr_infer_done_by(inference, device->latest, orr_infer_call_span(inference, call).end_ns))
        return;

    for (OrrId *link = &device->unsynced; *link;) {
        OrrStreamState *state = &inference->streams[*link];
        certainly_after(inference, state->latest, call, orr_recorded_if(!is_free));
        if (--state->syncs_left == 0)
            *link = state->next_unsynced;
        else
            link = &state->next_unsynced;
    }
}

static bool name_has(const OrrInference *inference, OrrName name, const char *part)
{
    return strstr(orr_workload_text(inference->workload, name), part);
}

/* Whether a call returns only once its copy is done. */
static bool copy_blocks(const OrrInference *inference, OrrId id, OrrId call)
{
    const OrrCommand *copy = &orr_commands(inference->workload)[id];
    bool pageable = copy->host_memory == ORR_HOST_MEMORY_PAGEABLE;
    bool synchronous = orr_dag_call(inference->dag, call)->kind == ORR_CALL_COPY;
    /* hipMemcpyWithStream is a copy and then a synchronize, even where the copy runs as a kernel.
     */
    if (synchronous && name_has(inference, orr_calls(inference->workload)[call].name, "WithStream"))
        return true;
    if (copy->kind == ORR_COMMAND_UPLOAD)
        return pageable ? copy->bytes > STAGED_UPLOAD_BYTES : synchronous;
    if (copy->kind != ORR_COMMAND_DOWNLOAD)
        return name_has(inference, copy->name, "HtoH");
    /* ROCm does not say what is pinned, but a download to pinned memory outlasts its call. */
    return pageable || synchronous ||
           (copy->host_memory == ORR_HOST_MEMORY_UNKNOWN &&
            orr_infer_command_span(inference, id).end_ns <=
                orr_infer_call_span(inference, call).end_ns);
}

/* A pageable upload returns once its last bytes are staged, which is within the transfer. */
void orr_infer_blocking_copy(OrrInference *inference, OrrId call)
{
    OrrCallKind kind = orr_dag_call(inference->dag, call)->kind;
    for (OrrId id = inference->launched[call]; id; id = inference->next_launched[id]) {
        const OrrCommand *copy = &orr_commands(inference->workload)[id];
        bool staged =
            copy->kind == ORR_COMMAND_UPLOAD && copy->host_memory == ORR_HOST_MEMORY_PAGEABLE;
        if (copy_blocks(inference, id, call) &&
            orr_infer_after(inference, id, end_of(call), ORR_CAUSE_SYNC, ORR_DEDUCED))
            continue;
        /* Even a small one drains the stream first, unless it was asked to be asynchronous. */
        OrrId ahead = orr_dag_command(inference->dag, id)->previous;
        if (staged && (kind == ORR_CALL_COPY || copy_blocks(inference, id, call)) &&
            orr_infer_done_by(inference, ahead, orr_infer_call_span(inference, call).end_ns))
            orr_infer_after(inference, ahead, end_of(call), ORR_CAUSE_SYNC, ORR_DEDUCED);
    }
    orr_infer_unannounced_sync(inference, call);
}

/* Any call may block for the driver's own reasons: a long one that returns promptly once a stream
 * has drained was waiting for it. */
void orr_infer_unannounced_sync(OrrInference *inference, OrrId call)
{
    OrrSpan span = orr_infer_call_span(inference, call);
    if (orr_span_ns(span) < SUSPICIOUS_CALL_NS || orr_dag_call_syncs(inference->dag, call))
        return;
    OrrId drained = last_to_drain(inference, call, span.end_ns - ORR_PROMPT_NS);
    const OrrDagCommand *command = orr_dag_command(inference->dag, drained);
    /* A slow launch outlasts a short kernel on an idle stream without waiting for it. */
    OrrTime queued_ns =
        MAX(0, orr_infer_command_span(inference, command->previous).end_ns - span.start_ns);
    if (command->call != call || queued_ns + command->duration_ns > orr_span_ns(span) / 2)
        orr_infer_after(inference, drained, end_of(call), ORR_CAUSE_SYNC, ORR_COINCIDENT);
}

/* With CUDA_LAUNCH_BLOCKING every launch outlasts its kernel, however long the kernel is. */
void orr_infer_blocking_launches(OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    int64_t long_kernels = 0;
    for (OrrId id = 1; id < dag->commands->len; id++) {
        const OrrDagCommand *command = orr_dag_command(dag, id);
        const OrrDagCall *call = orr_dag_call(dag, command->call);
        if (call->kind != ORR_CALL_LAUNCH)
            continue;
        if (!orr_infer_done_by(inference, id, call->recorded.end_ns))
            return;
        long_kernels += command->duration_ns > ORR_PROMPT_NS;
    }
    for (OrrId id = 1; long_kernels > 1 && id < dag->commands->len; id++) {
        OrrId call = orr_dag_command(dag, id)->call;
        if (orr_dag_call(dag, call)->kind == ORR_CALL_LAUNCH)
            orr_infer_after(inference, id, end_of(call), ORR_CAUSE_SYNC, ORR_DEDUCED);
    }
}
