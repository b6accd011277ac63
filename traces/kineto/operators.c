/* `External id` names the operator that made a call, except in traces of 2022 and 2023, where it
 * repeats the correlation and so names some other operator or none. */
#include "traces/kineto/operators.h"

/* How far outside its operator a call may start. Reported misses are under 1 us; in a trace with
 * wrong ids, the nearest operator that a call names is 47 us away. */
#define NEAR_NS 5000

/* What is known of one thread id. */
typedef struct {
    OrrId named; /* the thread of the operators that its calls name */
    bool names_several;
    bool has_scopes;
    bool has_calls;
    bool is_alias; /* of `named` */
} Thread;

static OrrId process_of(const OrrWorkload *workload, OrrId thread)
{
    return orr_threads(workload)[thread].process;
}

/* Ids repeat from rank to rank. */
static void *key_of(OrrId process, int64_t number)
{
    return GSIZE_TO_POINTER((uint64_t)number + process * UINT64_C(0x9e3779b97f4a7c15));
}

static OrrTime distance_ns(OrrSpan scope, OrrTime at_ns)
{
    return MAX(scope.start_ns - at_ns, at_ns - scope.end_ns);
}

/* By index into `calls`: the scope that each names, if it is near. NULL if most are far. */
static OrrId *find_named(const OrrWorkload *workload, const GArray *scopes, const GArray *calls)
{
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < scopes->len; i++) {
        const OrrKinetoExternal *scope = &g_array_index(scopes, OrrKinetoExternal, i);
        OrrId process = process_of(workload, orr_scopes(workload)[scope->id].thread);
        g_hash_table_insert(by_number, key_of(process, scope->number), GUINT_TO_POINTER(scope->id));
    }
    g_autofree OrrId *named = g_new0(OrrId, calls->len);
    int64_t near_less_far = 0;
    for (guint i = 0; i < calls->len; i++) {
        const OrrKinetoExternal *external = &g_array_index(calls, OrrKinetoExternal, i);
        const OrrCall *call = &orr_calls(workload)[external->id];
        OrrId process = process_of(workload, call->thread);
        OrrId id =
            GPOINTER_TO_UINT(g_hash_table_lookup(by_number, key_of(process, external->number)));
        const OrrScope *scope = &orr_scopes(workload)[id];
        if (!id || process_of(workload, scope->thread) != process)
            continue;
        named[i] = distance_ns(scope->recorded, call->recorded.start_ns) <= NEAR_NS ? id : 0;
        near_less_far += named[i] ? 1 : -1;
    }
    return near_less_far > 0 ? g_steal_pointer(&named) : NULL;
}

/* Some profilers give calls a truncated pthread id, and operators the system's. One thread then
 * seems to have only calls, and another only the operators that those name. */
static void join_threads(OrrWorkload *workload, Thread *threads)
{
    OrrCall *calls = orr_calls(workload);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_SCOPE); id++)
        threads[orr_scopes(workload)[id].thread].has_scopes = true;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_CALL); id++)
        threads[calls[id].thread].has_calls = true;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_THREAD); id++) {
        Thread *thread = &threads[id];
        thread->is_alias = thread->named && !thread->names_several && !thread->has_scopes &&
                           !threads[thread->named].has_calls;
        threads[thread->named].has_calls |= thread->is_alias;
    }
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_CALL); id++)
        if (threads[calls[id].thread].is_alias)
            calls[id].thread = threads[calls[id].thread].named;
}

void orr_kineto_find_operators(OrrWorkload *workload, const GArray *scopes, const GArray *calls)
{
    g_autofree OrrId *named = calls->len ? find_named(workload, scopes, calls) : NULL;
    if (!named)
        return;
    g_autofree Thread *threads = g_new0(Thread, workload->tables[ORR_TABLE_THREAD]->len);
    bool strays = false;
    for (guint i = 0; i < calls->len; i++) {
        const OrrScope *scope = &orr_scopes(workload)[named[i]];
        OrrId own = orr_calls(workload)[g_array_index(calls, OrrKinetoExternal, i).id].thread;
        if (!named[i] || scope->kind != ORR_SCOPE_OPERATOR || scope->thread == own)
            continue;
        threads[own].names_several |= threads[own].named && threads[own].named != scope->thread;
        threads[own].named = scope->thread;
        strays = true;
    }
    if (strays)
        join_threads(workload, threads);

    for (guint i = 0; i < calls->len; i++) {
        const OrrScope *scope = &orr_scopes(workload)[named[i]];
        OrrCall *call = &orr_calls(workload)[g_array_index(calls, OrrKinetoExternal, i).id];
        bool inside = scope->thread == call->thread &&
                      scope->recorded.start_ns <= call->recorded.start_ns &&
                      call->recorded.start_ns < scope->recorded.end_ns;
        if (named[i] && !inside)
            call->scope = named[i];
    }
}
