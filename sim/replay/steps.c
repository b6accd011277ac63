/* Finding and measuring steps. */
#include "sim/replay/steps.h"

#include "model/base/sort.h"
#include "model/base/text.h"
#include "sim/replay/repeats.h"
#include "sim/replay/select.h"
#include "sim/replay/whatif/scenario.h"

#include <string.h>

/* The first of these that a recording has marks its steps: PyTorch's, vLLM's and SGLang's. */
static const char *const markers[] = {"ProfilerStep#*", "execute_*context_*", "step[*]"};

static bool parse_position(const char *text, int64_t *out_position)
{
    gint64 position = 0;
    if (*text && !g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, &position, NULL))
        return false;
    *out_position = position;
    return true;
}

bool orr_step_options_parse_range(OrrStepOptions *options, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    bool valid = parts[0] && parse_position(parts[0], &options->first);
    if (valid && parts[1])
        valid = parse_position(parts[1], &options->end) && (options->end != 0 || !*parts[1]);
    else
        options->end = options->first + 1;
    return valid || orr_fail(error, ORR_ERROR_USAGE,
                             "--steps %s: write A:B for the steps from A up to but not including "
                             "B, counting from 0, such as 1:4 or 2:",
                             text);
}

static OrrRegions *declared_steps(const OrrDag *dag)
{
    OrrId count = orr_workload_count(dag->workload, ORR_TABLE_SCOPE);
    g_autofree bool *chosen = g_new0(bool, count + 1);
    bool any = false;
    for (OrrId id = 1; id <= count; id++)
        any |= chosen[id] = orr_scopes(dag->workload)[id].kind == ORR_SCOPE_STEP;
    return any ? orr_regions_new(dag, chosen, ORR_REACH_PROCESS) : NULL;
}

/* Leaves *out_regions NULL if nothing marks steps. */
static bool step_regions(const OrrDag *dag, const char *glob, OrrRegions **out_regions,
                         GError **error)
{
    *out_regions = glob ? NULL : declared_steps(dag);
    for (size_t i = 0; !*out_regions && i < G_N_ELEMENTS(markers); i++) {
        g_auto(OrrSelector) selector =
            orr_selector(dag->workload, glob ? glob : markers[i], ORR_NULL32);
        g_autoptr(OrrRegions) regions = orr_selector_regions(&selector, dag, ORR_REACH_PROCESS);
        if (selector.picked > 0) {
            *out_regions = g_steal_pointer(&regions);
        } else if (glob) {
            g_autofree char *word = orr_shell_word(glob);
            g_autofree char *flags = g_strconcat("--step ", word, NULL);
            return orr_selector_check(&selector, flags, "scope", error);
        }
    }
    return true;
}

static void mark_scopes(OrrSteps *steps, const OrrRegions *regions)
{
    const OrrDag *dag = regions->dag;
    const OrrWorkload *workload = dag->workload;
    for (guint i = 0; i < regions->scopes->len; i++) {
        OrrId scope = g_array_index(regions->scopes, OrrId, i);
        OrrId thread = orr_scopes(workload)[scope].thread;
        OrrStepMark mark = {orr_dag_scope_span(dag, scope), scope, thread,
                            .process = orr_threads(workload)[thread].process};
        g_array_append_val(steps->marks, mark);
    }
    for (OrrId id = 1; id < dag->calls->len; id++) {
        const OrrDagCall *call = orr_dag_call(dag, id);
        steps->of_call[id] = regions->owners[call->passive ? call->previous : id];
    }
    for (OrrId id = 1; id < dag->commands->len; id++)
        steps->of_command[id] = steps->of_call[orr_dag_command(dag, id)->call];
}

/* `starts` are the found steps' processes, starts and indices, in that order. */
static OrrId found_step_at(const OrrSteps *steps, const OrrSortKey *starts, OrrId process,
                           OrrTime at_ns)
{
    const OrrSortKey *start = orr_sort_floor(starts, steps->marks->len - 1, process, at_ns);
    return start && at_ns < orr_steps_mark(steps, start->id)->span.end_ns ? start->id : 0;
}

static bool mark_repeats(OrrSteps *steps, OrrDag *dag)
{
    g_autoptr(GArray) list = orr_find_repeats(dag);
    const OrrRepeat *repeats = (const void *)list->data;
    if (!list->len)
        return false;
    g_autofree OrrSortKey *by_time = g_new(OrrSortKey, list->len);
    g_autofree OrrSortKey *starts = g_new(OrrSortKey, list->len);
    for (guint i = 0; i < list->len; i++)
        by_time[i] = (OrrSortKey){repeats[i].span.start_ns, 0, i};
    orr_sort_keys(by_time, list->len);
    for (guint i = 0; i < list->len; i++) {
        const OrrRepeat *repeat = &repeats[by_time[i].id];
        OrrStepMark mark = {repeat->span, .thread = repeat->thread, .process = repeat->process};
        g_array_append_val(steps->marks, mark);
        starts[by_time[i].id] = (OrrSortKey){mark.process, mark.span.start_ns, i + 1};
    }

    for (OrrId id = 1; id < dag->calls->len; id++)
        steps->of_call[id] = found_step_at(steps, starts, orr_dag_call_process(dag, id),
                                           orr_dag_call(dag, id)->recorded.start_ns);
    int64_t commands = 0;
    for (OrrId id = 1; id < dag->commands->len; id++) {
        const OrrDagCommand *command = orr_dag_command(dag, id);
        OrrId process = orr_stream_process(dag->workload, orr_commands(dag->workload)[id].stream);
        steps->of_command[id] =
            repeats->thread ? steps->of_call[command->call]
                            : found_step_at(steps, starts, process, command->recorded.start_ns);
        commands += steps->of_command[id] != 0;
    }
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_FOUND_STEPS, list->len,
                     "nothing marks steps, so they were found from the work, which repeats every "
                     "%s commands; if those are not steps, name their scopes with --step GLOB",
                     orr_count((commands + list->len / 2) / list->len).text);
    return true;
}

/* One step for each process, with that process's id as its index. */
static void mark_whole_run(OrrSteps *steps, const OrrDag *dag)
{
    const OrrWorkload *workload = dag->workload;
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_PROCESS); id++)
        g_array_append_vals(steps->marks, &(OrrStepMark){{0, ORR_MAX_TIME}, .process = id}, 1);
    for (OrrId id = 1; id < dag->calls->len; id++)
        steps->of_call[id] = orr_dag_call_process(dag, id);
    for (OrrId id = 1; id < dag->commands->len; id++)
        steps->of_command[id] = orr_stream_process(workload, orr_commands(workload)[id].stream);
}

static bool narrow(OrrSteps *steps, const OrrDag *dag, const OrrStepOptions *options,
                   GError **error)
{
    OrrStepMark *marks = (void *)steps->marks->data;
    g_autofree int32_t *counts = g_new0(int32_t, dag->host_shifts_ns->len);
    int32_t most = 0;
    for (OrrId i = 1; i < steps->marks->len; i++) {
        marks[i].position = counts[marks[i].process]++;
        most = MAX(most, marks[i].position + 1);
    }
    for (OrrId i = 1; i < steps->marks->len; i++) {
        int32_t count = counts[marks[i].process];
        int64_t first = options->first + (options->first < 0 ? count : 0);
        int64_t end = options->end + (options->end <= 0 ? count : 0);
        if (marks[i].position >= first && marks[i].position < end)
            marks[i].row = ++steps->in_range;
    }
    if (steps->in_range > 0 || (!options->first && !options->end))
        return true;
    return orr_fail(error, ORR_ERROR_USAGE,
                    "--steps selects none: the run has %d, counted from 0%s", most,
                    orr_steps_divide(steps) ? "" : "; name its steps' scopes with --step GLOB");
}

OrrSteps *orr_steps_find(OrrDag *dag, const OrrStepOptions *options, GError **error)
{
    g_autoptr(OrrRegions) regions = NULL;
    const OrrWorkload *workload = dag->workload;
    g_autofree char *given = options->glob ? g_utf8_make_valid(options->glob, -1) : NULL;
    OrrName glob = given ? orr_names_add(workload->names, given) : workload->source.step_glob;
    if (!step_regions(dag, glob ? orr_workload_text(workload, glob) : NULL, &regions, error))
        return NULL;
    OrrSteps *steps = g_new(OrrSteps, 1);
    *steps = (OrrSteps){
        .marks = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrStepMark)), 1),
        .glob = glob,
        .pooled = options->pooled,
        .of_call = g_new0(OrrId, dag->calls->len),
        .of_command = g_new0(OrrId, dag->commands->len),
    };
    if (regions)
        mark_scopes(steps, regions);

    /* Markers are no use where none has any work, as in a trace without launches. */
    for (OrrId id = 1; id < dag->commands->len; id++)
        steps->marked |= steps->of_command[id] != 0;
    steps->marked |= glob != 0;
    if (!steps->marked && dag->commands->len > 1) {
        g_array_set_size(steps->marks, 1);
        steps->found =
            !options->undivided && !workload->source.simulated && mark_repeats(steps, dag);
        if (!steps->found)
            mark_whole_run(steps, dag);
    }
    if (!narrow(steps, dag, options, error))
        g_clear_pointer(&steps, orr_steps_free);
    return steps;
}

void orr_steps_free(OrrSteps *steps)
{
    if (!steps)
        return;
    g_array_unref(steps->marks);
    g_free(steps->of_call);
    g_free(steps->of_command);
    g_free(steps);
}

bool *orr_steps_scopes(const OrrSteps *steps, const OrrWorkload *workload)
{
    bool *is_step = g_new0(bool, workload->tables[ORR_TABLE_SCOPE]->len);
    for (OrrId i = 1; i < steps->marks->len; i++)
        is_step[orr_steps_mark(steps, i)->scope] = true;
    return is_step;
}

OrrSpan *orr_steps_device_spans(const OrrSteps *steps, const OrrDag *dag,
                                const OrrTimeline *timeline)
{
    OrrSpan *spans = g_new0(OrrSpan, steps->marks->len);
    for (OrrId i = 0; i < steps->marks->len; i++)
        spans[i] = (OrrSpan){ORR_MAX_TIME, ORR_NULL};
    for (OrrId id = 1; id < dag->commands->len; id++) {
        OrrSpan command = orr_timeline_command(timeline, id);
        OrrSpan *span = &spans[steps->of_command[id]];
        *span = (OrrSpan){MIN(span->start_ns, command.start_ns), MAX(span->end_ns, command.end_ns)};
    }
    return spans;
}

OrrTime *orr_steps_periods_ns(const OrrSteps *steps, const OrrDag *dag, const OrrTimeline *timeline)
{
    g_autofree OrrSpan *spans = orr_steps_device_spans(steps, dag, timeline);
    return orr_steps_periods_between(steps, dag, spans);
}

OrrTime *orr_steps_periods_between(const OrrSteps *steps, const OrrDag *dag, const OrrSpan *spans)
{
    g_autofree OrrId *before = g_new0(OrrId, dag->host_shifts_ns->len);
    OrrTime *periods_ns = g_new(OrrTime, steps->marks->len);
    for (OrrId i = 0; i < steps->marks->len; i++) {
        periods_ns[i] = ORR_NULL;
        if (i == 0 || spans[i].end_ns == ORR_NULL)
            continue;
        OrrId *last = &before[orr_steps_mark(steps, i)->process];
        OrrTime since_ns = *last ? spans[*last].end_ns : spans[i].start_ns;
        periods_ns[i] = MAX(0, spans[i].end_ns - since_ns);
        if (spans[i].end_ns >= since_ns)
            *last = i;
    }
    return periods_ns;
}

GArray *orr_steps_slowest(const OrrSteps *steps, const int64_t *values, const bool *chosen)
{
    g_autoptr(GArray) at = g_array_new(FALSE, TRUE, sizeof(OrrId));
    for (OrrId i = 1; i < steps->marks->len; i++) {
        const OrrStepMark *mark = orr_steps_mark(steps, i);
        if (chosen ? !chosen[i] : !mark->row)
            continue;
        guint position = steps->pooled ? i : (guint)mark->position;
        OrrId *best =
            &g_array_index(g_array_set_size(at, MAX(at->len, position + 1)), OrrId, position);
        if (!*best || values[i] > values[*best])
            *best = i;
    }
    GArray *slowest = g_array_new(FALSE, FALSE, sizeof(OrrId));
    for (guint position = 0; position < at->len; position++)
        if (g_array_index(at, OrrId, position))
            g_array_append_val(slowest, g_array_index(at, OrrId, position));
    return slowest;
}

int64_t orr_steps_median(const OrrSteps *steps, const int64_t *values, const bool *chosen)
{
    g_autoptr(GArray) slowest = orr_steps_slowest(steps, values, chosen);
    g_autoptr(GArray) counted = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < slowest->len; i++)
        if (values[g_array_index(slowest, OrrId, i)] != ORR_NULL)
            g_array_append_val(counted, values[g_array_index(slowest, OrrId, i)]);
    return orr_median(counted);
}

OrrSpan orr_steps_host_span(const OrrStepMark *mark, OrrTimeMap *time_map, OrrSpan device_span)
{
    if (mark->scope)
        return orr_time_map_scope(time_map, mark->scope);
    if (!mark->thread)
        return device_span;
    return (OrrSpan){orr_time_map_at(time_map, mark->thread, mark->span.start_ns),
                     orr_time_map_at(time_map, mark->thread, mark->span.end_ns)};
}

/* The commands by simulated start; NULL if their ids are in that order, as in an unchanged replay.
 */
static OrrSortKey *order_by_start(const OrrTimeline *timeline, OrrId count)
{
    const OrrMoment *starts = timeline->moments[ORR_POINT_COMMAND_START];
    OrrId ordered = 1;
    while (ordered < count && starts[ordered].at_ns <= starts[ordered + 1].at_ns)
        ordered++;
    if (ordered >= count)
        return NULL;
    OrrSortKey *keys = g_new(OrrSortKey, count);
    for (OrrId id = 1; id <= count; id++)
        keys[id - 1] = (OrrSortKey){starts[id].at_ns, 0, id};
    orr_sort_keys(keys, count);
    return keys;
}

OrrTime *orr_busy_ns(const OrrDag *dag, const OrrTimeline *timeline, const OrrId *group_of,
                     OrrId groups)
{
    OrrId count = dag->commands->len - 1;
    g_autofree OrrSortKey *order = order_by_start(timeline, count);
    g_autofree OrrTime *until_ns = g_new0(OrrTime, groups);
    OrrTime *busy_ns = g_new0(OrrTime, groups);
    for (OrrId i = 0; i < count; i++) {
        OrrId id = order ? order[i].id : i + 1;
        OrrSpan span = orr_timeline_command(timeline, id);
        OrrId group = group_of[id];
        busy_ns[group] += MAX(0, span.end_ns - MAX(span.start_ns, until_ns[group]));
        until_ns[group] = MAX(until_ns[group], span.end_ns);
    }
    return busy_ns;
}
