/* The limits come from the calls that nothing held up in 44 real recordings. */
#include "sim/replay/infer/stalls.h"

#include <string.h>

/* Of launches 99% take under 22 us, of copies under 42 us, and of synchronizes 90% under 31 us. */
#define LONGEST_CALL_NS 100000

/* A graph's launch grows with its nodes: 99% take under 0.6 ms, and the longest 1.6 ms. */
#define GRAPH_NODE_NS 2500
#define LONGEST_GRAPH_LAUNCH_NS 2000000

/* Allocating, freeing and setting things up are real work for the driver: 90% of allocations and
 * frees take under 2 ms, and in one recording the median is 5.5 ms. Those past this take 0.1 to 30
 * s. */
#define LONGEST_DRIVER_WORK_NS 20000000

/* 1 GB/s, which leaves room for page faults. */
#define STAGING_NS_PER_BYTE 1

OrrTime orr_infer_staging_ns(const OrrInference *inference, OrrId command)
{
    const OrrCommand *item = &orr_commands(inference->workload)[command];
    bool staged = item->host_memory == ORR_HOST_MEMORY_PAGEABLE ||
                  (item->host_memory == ORR_HOST_MEMORY_UNKNOWN &&
                   (item->kind == ORR_COMMAND_UPLOAD || item->kind == ORR_COMMAND_DOWNLOAD));
    return staged ? CLAMP(item->bytes, 0, ORR_MAX_TIME / 2) * STAGING_NS_PER_BYTE : 0;
}

OrrTime orr_infer_longest_work_ns(const OrrInference *inference, OrrId call)
{
    OrrId first = inference->launched[call];
    OrrTime longest_ns = LONGEST_CALL_NS;
    switch (orr_dag_call(inference->dag, call)->kind) {
    case ORR_CALL_OTHER:
    case ORR_CALL_ALLOC:
    case ORR_CALL_FREE:
        return LONGEST_DRIVER_WORK_NS;
    case ORR_CALL_GRAPH_LAUNCH:
        if (!first || orr_dag_command(inference->dag, first)->kind == ORR_COMMAND_SEGMENT)
            return LONGEST_GRAPH_LAUNCH_NS;
        for (OrrId node = first; node; node = inference->next_launched[node])
            longest_ns += GRAPH_NODE_NS;
        return longest_ns;
    default:
        return longest_ns + (first ? orr_infer_staging_ns(inference, first) : 0);
    }
}

static bool loads_code(const OrrWorkload *workload, OrrName name)
{
    const char *text = orr_workload_text(workload, name);
    return strstr(text, "ModuleLoad") || strstr(text, "LibraryLoad") || strstr(text, "cuLink");
}

static void name_time(const OrrDag *dag, OrrTime **named_ns, OrrId call, OrrTime ns)
{
    if (!*named_ns)
        *named_ns = g_new0(OrrTime, dag->calls->len);
    (*named_ns)[call] = orr_time_add((*named_ns)[call], ns);
}

OrrTime *orr_infer_named_overheads_ns(const OrrInference *inference)
{
    const OrrWorkload *workload = inference->workload;
    const OrrDag *dag = inference->dag;
    OrrTime *named_ns = NULL;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_CALL); id++) {
        const OrrDagCall *call = orr_dag_call(dag, id);
        if (orr_span_ns(call->recorded) > LONGEST_CALL_NS &&
            loads_code(workload, orr_calls(workload)[id].name))
            name_time(dag, &named_ns, call->passive ? call->previous : id,
                      orr_span_ns(call->recorded));
    }

    /* By thread: its first call that does not end before the scope at hand begins. */
    g_autofree OrrId *current = g_new0(OrrId, dag->threads->len);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_SCOPE); id++) {
        const OrrScope *scope = &orr_scopes(workload)[id];
        if (scope->kind != ORR_SCOPE_OVERHEAD ||
            orr_scopes(workload)[scope->parent].kind == ORR_SCOPE_OVERHEAD)
            continue;
        OrrSpan span = orr_dag_scope_span(dag, id);
        OrrId *call = &current[scope->thread];
        *call = *call ? *call : orr_dag_thread(dag, scope->thread)->first_call;
        while (orr_dag_call(dag, *call)->next &&
               orr_infer_call_span(inference, *call).end_ns <= span.start_ns)
            *call = orr_dag_call(dag, *call)->next;
        OrrSpan around = orr_infer_call_span(inference, *call);
        name_time(dag, &named_ns, *call,
                  MAX(0, MIN(span.end_ns, around.end_ns) - MAX(span.start_ns, around.start_ns)));
    }
    return named_ns;
}
