/* Nests scopes and calls. Real scopes do not form a tree: operators overlap their neighbours by a
 * rounding error, Python frames cross steps, and start/end ranges overlap freely. */
#include "model/workload/nesting.h"

/* How far a child may outlast its parent: traces before 2024 round times to a microsecond. In six
 * with nanoseconds and Python frames, one child does so, by less. */
#define OVERHANG_NS 1000

bool orr_span_contains(OrrSpan outer, OrrSpan inner)
{
    /* With more of it outside than inside, it is a neighbour that began early. */
    OrrTime overhang_ns = inner.end_ns - outer.end_ns;
    return overhang_ns <= 0 ||
           (overhang_ns <= OVERHANG_NS && overhang_ns < outer.end_ns - inner.start_ns);
}

/* The latest scopes to begin on a thread. */
typedef struct {
    OrrId any;
    OrrId proper; /* an operator or an annotation */
    OrrId frame;
} Latest;

typedef struct {
    OrrWorkload *workload;
    OrrScope *scopes;
    Latest *latest;       /* by thread */
    OrrId *latest_ranges; /* by process: of those that belong to it */
    OrrId *below;         /* by scope: the one of its sort that was the latest before it */
} Nester;

/* Takes the scopes that have ended when `span` starts off a stack, and gives its top. */
static OrrId still_open(const Nester *nester, OrrId *top, OrrSpan span)
{
    while (*top && nester->scopes[*top].recorded.end_ns <= span.start_ns &&
           nester->scopes[*top].recorded.end_ns < span.end_ns)
        *top = nester->below[*top];
    return *top;
}

static OrrId *latest_range(const Nester *nester, OrrId thread)
{
    return &nester->latest_ranges[orr_threads(nester->workload)[thread].process];
}

static void place_scope(const Nester *nester, OrrId id)
{
    OrrScope *scope = &nester->scopes[id];
    Latest *latest = &nester->latest[scope->thread];
    OrrId parent = latest->any;
    while (parent && !orr_span_contains(nester->scopes[parent].recorded, scope->recorded))
        parent = nester->scopes[parent].parent;
    scope->parent = parent;
    latest->any = id;

    /* Overhead lies inside a call, and makes none. */
    if (scope->kind == ORR_SCOPE_OVERHEAD)
        return;
    OrrId *top = scope->of_process                 ? latest_range(nester, scope->thread)
                 : scope->kind == ORR_SCOPE_PYTHON ? &latest->frame
                                                   : &latest->proper;
    nester->below[id] = still_open(nester, top, scope->recorded);
    *top = id;
}

static bool is_operator(const Nester *nester, OrrId scope)
{
    return scope && nester->scopes[scope].kind == ORR_SCOPE_OPERATOR;
}

/* A frame, or a range of the process, takes a call only from an annotation that it lies inside. */
static OrrId innermost(const Nester *nester, OrrId held, OrrId rival)
{
    if (!held || !rival)
        return held ? held : rival;
    return rival > held && !is_operator(nester, held) &&
                   orr_span_contains(nester->scopes[held].recorded, nester->scopes[rival].recorded)
               ? rival
               : held;
}

/* Whether most of a call lies in a scope of its thread that begins after it does. */
static bool runs_into(const OrrCall *call, const OrrScope *scope)
{
    OrrTime early_ns = scope->recorded.start_ns - call->recorded.start_ns;
    return scope->thread == call->thread && early_ns > 0 &&
           early_ns < MIN(call->recorded.end_ns, scope->recorded.end_ns) - scope->recorded.start_ns;
}

static void place_call(const Nester *nester, OrrCall *call)
{
    Latest *latest = &nester->latest[call->thread];
    OrrId scope = still_open(nester, &latest->proper, call->recorded);
    if (call->scope &&
        (!is_operator(nester, scope) || runs_into(call, &nester->scopes[call->scope])))
        return;
    scope = innermost(nester, scope, still_open(nester, &latest->frame, call->recorded));
    call->scope = innermost(nester, scope,
                            still_open(nester, latest_range(nester, call->thread), call->recorded));
}

void orr_workload_nest(OrrWorkload *workload, const OrrTime *bases_ns)
{
    OrrId scope_count = orr_workload_count(workload, ORR_TABLE_SCOPE);
    g_autofree Latest *latest = g_new0(Latest, workload->tables[ORR_TABLE_THREAD]->len);
    g_autofree OrrId *latest_ranges = g_new0(OrrId, workload->tables[ORR_TABLE_PROCESS]->len);
    g_autofree OrrId *below = g_new0(OrrId, scope_count + 1);
    Nester nester = {workload, orr_scopes(workload), latest, latest_ranges, below};

    const OrrThread *threads = orr_threads(workload);
    OrrId next = 1;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_CALL); id++) {
        OrrCall *call = &orr_calls(workload)[id];
        OrrTime now_ns = call->recorded.start_ns + bases_ns[threads[call->thread].process];
        for (; next <= scope_count; next++) {
            const OrrScope *scope = &nester.scopes[next];
            if (scope->recorded.start_ns + bases_ns[threads[scope->thread].process] > now_ns)
                break;
            place_scope(&nester, next);
        }
        place_call(&nester, call);
    }
    for (; next <= scope_count; next++)
        place_scope(&nester, next);
}
