/* Adds up time by name, and ranks the names without their counters and hashes. */
#include "sim/analysis/advise/suspects.h"

#include "model/base/sort.h"
#include "model/base/text.h"
#include "sim/replay/path.h"

/* A scope with fewer launches than this is not worth a graph. */
#define FEWEST_GRAPH_LAUNCHES 8

/* With more host time than this for each launch, the host is doing something else. */
#define LONGEST_LAUNCH_NS 300000

/* A chore is a scope this long with no launch, such as a data loader. No graph replaces it. */
#define SHORTEST_CHORE_NS 500000

typedef struct {
    const OrrReplay *replay;
    OrrSuspects *suspects;
    size_t name_count;
    OrrTime *weights_ns[ORR_SUSPECT_KINDS]; /* by name */
    OrrTime *host_ns;                       /* by scope */
    OrrTime *chores_ns;                     /* by scope: the part of that in chores */
    int64_t *launches;                      /* by scope: of eager kernels */
    bool *is_step;                          /* by scope */
} Scales;

static void weigh(Scales *scales, OrrSuspectKind kind, OrrName name, OrrTime ns)
{
    scales->weights_ns[kind][name] = orr_time_add(scales->weights_ns[kind][name], ns);
}

static void weigh_commands(Scales *scales)
{
    const OrrReplay *replay = scales->replay;
    const OrrWorkload *workload = replay->workload;
    OrrSuspects *suspects = scales->suspects;
    for (OrrId id = 1; id < replay->dag->commands->len; id++) {
        const OrrCommand *item = &orr_commands(workload)[id];
        if (!orr_steps_mark(replay->steps, replay->steps->of_command[id])->row)
            continue;
        OrrTime ns = orr_dag_command(replay->dag, id)->duration_ns;
        OrrId scope = orr_calls(workload)[item->call].scope;
        scales->launches[scope] += !item->segment && item->kind <= ORR_COMMAND_COLLECTIVE;
        suspects->has_collectives |= item->kind == ORR_COMMAND_COLLECTIVE;
        suspects->has_copies |= item->kind >= ORR_COMMAND_UPLOAD && item->kind <= ORR_COMMAND_COPY;
        suspects->has_pageable_copies |= item->host_memory == ORR_HOST_MEMORY_PAGEABLE;
        if (item->kind != ORR_COMMAND_KERNEL && item->kind != ORR_COMMAND_SEGMENT)
            continue;
        weigh(scales, ORR_SUSPECT_KERNEL, item->name, ns);
        /* A Triton kernel's operator has the kernel's own name. */
        if (!scales->is_step[scope] && orr_scopes(workload)[scope].name != item->name)
            weigh(scales, ORR_SUSPECT_OPERATOR, orr_scopes(workload)[scope].name, ns);
    }
}

/* By scope: the operator that the program called, which the user can find: aten::item, and not the
 * aten::_local_scalar_dense inside it. */
static OrrId *outermost_operators(const Scales *scales)
{
    const OrrScope *scopes = orr_scopes(scales->replay->workload);
    OrrId count = orr_workload_count(scales->replay->workload, ORR_TABLE_SCOPE);
    OrrId *outermost = g_new0(OrrId, count + 1);
    for (OrrId id = 1; id <= count; id++) {
        OrrId parent = scopes[id].parent;
        bool within =
            parent && scopes[parent].kind == ORR_SCOPE_OPERATOR && !scales->is_step[parent];
        outermost[id] = within ? outermost[parent] : id;
    }
    return outermost;
}

static void weigh_syncs(Scales *scales)
{
    const OrrReplay *replay = scales->replay;
    g_autofree OrrId *outermost = outermost_operators(scales);
    for (OrrId id = 1; id < replay->dag->calls->len; id++) {
        const OrrDagCall *call = orr_dag_call(replay->dag, id);
        if (!orr_dag_call_syncs(replay->dag, id) ||
            !orr_steps_mark(replay->steps, replay->steps->of_call[id])->row)
            continue;
        const OrrCall *item = orr_dag_call_item(replay->dag, id);
        OrrId scope = outermost[item->scope];
        weigh(scales, ORR_SUSPECT_SYNC,
              scope && !scales->is_step[scope] ? orr_scopes(replay->workload)[scope].name
                                               : item->name,
              orr_span_ns(call->recorded) - orr_dag_call_work_ns(call));
    }
}

/* `times` is how many runs of the scope its sums cover. */
static bool suits_a_graph(const Scales *scales, OrrId scope, int64_t times)
{
    return scales->launches[scope] >= FEWEST_GRAPH_LAUNCHES * times &&
           scales->host_ns[scope] / scales->launches[scope] <= LONGEST_LAUNCH_NS &&
           scales->chores_ns[scope] <= scales->host_ns[scope] / 5;
}

/* From the first step in range to the end of the last; nothing outside moves their median. */
static OrrSpan span_of_steps(const OrrReplay *replay, OrrTimeMap *time_map)
{
    OrrSpan whole = {ORR_MAX_TIME, 0};
    for (OrrId i = 1; i < replay->steps->marks->len; i++) {
        const OrrStepMark *mark = orr_steps_mark(replay->steps, i);
        OrrSpan span = orr_steps_host_span(mark, time_map, replay->timeline->device_span);
        if (mark->row)
            whole = (OrrSpan){MIN(whole.start_ns, span.start_ns), MAX(whole.end_ns, span.end_ns)};
    }
    return whole;
}

static void weigh_host_time(Scales *scales)
{
    const OrrReplay *replay = scales->replay;
    g_autoptr(OrrTimeMap) time_map = orr_time_map_new(replay->dag, replay->timeline);
    g_autoptr(GArray) path =
        orr_critical_path(replay->dag, replay->timeline, replay->steps, time_map);
    OrrSpan steps = span_of_steps(replay, time_map);
    for (guint i = 0; i < path->len; i++) {
        const OrrLink *link = &g_array_index(path, OrrLink, i);
        if (link->cause == ORR_CAUSE_HOST && link->span.end_ns > steps.start_ns &&
            link->span.start_ns < steps.end_ns)
            scales->host_ns[link->scope] += orr_span_ns(link->span);
    }

    /* Children have higher ids, so one pass down makes the sums inclusive. */
    for (OrrId id = orr_workload_count(replay->workload, ORR_TABLE_SCOPE); id > 0; id--) {
        const OrrScope *scope = &orr_scopes(replay->workload)[id];
        if (scales->launches[id] == 0 && scales->host_ns[id] >= SHORTEST_CHORE_NS)
            scales->chores_ns[id] = scales->host_ns[id];
        scales->chores_ns[scope->parent] += scales->chores_ns[id];
        scales->host_ns[scope->parent] += scales->host_ns[id];
        scales->launches[scope->parent] += scales->launches[id];
        if (scales->is_step[id])
            continue;
        weigh(scales, ORR_SUSPECT_HOST, scope->name, scales->host_ns[id]);
        if (suits_a_graph(scales, id, 1))
            weigh(scales, ORR_SUSPECT_EAGER, scope->name, scales->host_ns[id]);
    }
}

static GPtrArray *rank_stems(const Scales *scales, OrrSuspectKind kind)
{
    g_autoptr(OrrNames) stems = orr_names_new();
    g_autofree OrrSortKey *keys = g_new0(OrrSortKey, scales->name_count);
    for (OrrName name = 1; name < scales->name_count; name++) {
        if (scales->weights_ns[kind][name] == 0)
            continue;
        g_autofree char *text = orr_text_stem(orr_workload_text(scales->replay->workload, name));
        OrrName stem = orr_names_add(stems, text);
        keys[stem - 1].id = stem;
        keys[stem - 1].major = orr_time_add(keys[stem - 1].major, -scales->weights_ns[kind][name]);
    }
    orr_sort_keys(keys, orr_names_count(stems));
    GPtrArray *globs = g_ptr_array_new_with_free_func(g_free);
    for (OrrName i = 0; i < orr_names_count(stems); i++)
        g_ptr_array_add(globs, g_strdup(orr_names_text(stems, keys[i].id)));
    return globs;
}

OrrSuspects orr_suspects_find(const OrrReplay *replay)
{
    const OrrWorkload *workload = replay->workload;
    size_t scope_count = workload->tables[ORR_TABLE_SCOPE]->len;
    g_autofree OrrTime *host_ns = g_new0(OrrTime, scope_count);
    g_autofree OrrTime *chores_ns = g_new0(OrrTime, scope_count);
    g_autofree int64_t *launches = g_new0(int64_t, scope_count);
    g_autofree bool *is_step = orr_steps_scopes(replay->steps, workload);
    OrrSuspects suspects = {0};
    Scales scales = {replay,   &suspects, orr_names_count(workload->names) + 1,
                     {0},      host_ns,   chores_ns,
                     launches, is_step};
    for (OrrSuspectKind kind = 0; kind < ORR_SUSPECT_KINDS; kind++)
        scales.weights_ns[kind] = g_new0(OrrTime, scales.name_count);

    weigh_commands(&scales);
    weigh_syncs(&scales);
    weigh_host_time(&scales);
    for (OrrSuspectKind kind = 0; kind < ORR_SUSPECT_KINDS; kind++) {
        suspects.globs[kind] = rank_stems(&scales, kind);
        g_free(scales.weights_ns[kind]);
    }
    OrrId last_step = orr_steps_mark(replay->steps, replay->steps->marks->len - 1)->scope;
    if (last_step && replay->steps->in_range > 0 &&
        suits_a_graph(&scales, 0, replay->steps->in_range))
        suspects.step_glob =
            orr_text_stem(orr_workload_text(workload, orr_scopes(workload)[last_step].name));
    return suspects;
}

void orr_suspects_clear(OrrSuspects *suspects)
{
    for (OrrSuspectKind kind = 0; kind < ORR_SUSPECT_KINDS; kind++)
        g_clear_pointer(&suspects->globs[kind], g_ptr_array_unref);
    g_free(suspects->step_glob);
}
