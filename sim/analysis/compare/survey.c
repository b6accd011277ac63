/* Runs a survey's stages, and turns its samples back into a DAG. */
#include "sim/analysis/compare/survey.h"

#include "sim/replay/whatif/changes.h"

#include <string.h>

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Of the devices that have work. */
static char *name_devices(const OrrDag *dag)
{
    const OrrWorkload *workload = dag->workload;
    g_autofree bool *listed = g_new0(bool, orr_names_count(workload->names) + 1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (OrrId stream = 1; stream < dag->first_commands->len; stream++) {
        OrrName name = orr_devices(workload)[orr_streams(workload)[stream].device].name;
        if (!name || listed[name] || !g_array_index(dag->first_commands, OrrId, stream))
            continue;
        listed[name] = true;
        g_ptr_array_add(names, (char *)orr_workload_text(workload, name));
    }
    g_ptr_array_sort(names, compare_texts);
    g_ptr_array_add(names, NULL);
    return names->len > 1 ? g_strjoinv(", ", (char **)names->pdata) : NULL;
}

static void describe(OrrSurvey *survey)
{
    const OrrReplay *replay = survey->window->replay;
    OrrProfile *profile = survey->profile;
    g_autofree char *devices = name_devices(replay->dag);
    profile->devices = orr_names_add(profile->names, devices);
    profile->ranks = orr_workload_count(replay->workload, ORR_TABLE_PROCESS);
    profile->steps = survey->window->fewest;
    profile->marked = replay->steps->marked;
    profile->lone = survey->window->lone;
    profile->simulated = replay->workload->source.simulated;
    profile->python_stacks = replay->workload->source.python_stacks;

    OrrStepTimes recorded = orr_window_times(survey->window, replay);
    profile->metrics[ORR_METRIC_RECORDED_PERIOD] = recorded.period_ns;
    profile->metrics[ORR_METRIC_RECORDED_SPAN] = recorded.span_ns;
    profile->metrics[ORR_METRIC_DEVICE_BUSY] = recorded.busy_ns;
}

OrrSurvey *orr_survey_new(const OrrReplay *replay, GError **error)
{
    g_autoptr(OrrSurvey) survey = g_new(OrrSurvey, 1);
    *survey = (OrrSurvey){
        .window = orr_window_new(replay),
        .profile = orr_profile_new(),
        .samples = g_array_new(FALSE, FALSE, sizeof(OrrSample)),
        .slots = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrSlot)), 1),
        .steps = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrId)), 1),
    };
    describe(survey);
    orr_survey_sample(survey);
    if (!orr_survey_count(survey, error))
        return NULL;
    orr_survey_estimate(survey);
    return g_steal_pointer(&survey);
}

void orr_survey_free(OrrSurvey *survey)
{
    if (!survey)
        return;
    orr_window_free(survey->window);
    orr_profile_free(survey->profile);
    g_array_unref(survey->samples);
    g_array_unref(survey->slots);
    g_array_unref(survey->steps);
    g_free(survey);
}

/* A work's slots keep their proportions. */
static OrrTime retime(const OrrWork *work, const OrrRetiming *retiming, OrrTime cost_ns)
{
    if (work->count == 0)
        return orr_time_scale(cost_ns, retiming->factor);
    if (work->cost_ns < 1)
        return orr_time_add(cost_ns, orr_time_scale(1, MAX(0, retiming->cost_ns - work->cost_ns)));
    return orr_time_scale(cost_ns, retiming->cost_ns / work->cost_ns);
}

static void set_cost(OrrDag *dag, const OrrSample *sample, OrrTime cost_ns, bool unbound)
{
    switch ((OrrCostKind)sample->kind) {
    case ORR_COST_DURATION:
        orr_dag_command(dag, sample->owner)->duration_ns = cost_ns;
        break;
    case ORR_COST_OWN:
        orr_dag_call(dag, sample->owner)->own_ns = cost_ns;
        if (unbound) {
            orr_drop_edges(dag, sample->owner, ORR_CAUSE_SYNC);
            orr_drop_edges(dag, sample->owner, ORR_CAUSE_POLL);
        }
        break;
    case ORR_COST_LEAD: {
        OrrTime *lead_ns = &orr_dag_call(dag, sample->owner)->lead_ns;
        *lead_ns = orr_time_add(*lead_ns, cost_ns);
        break;
    }
    case ORR_COST_LAG:
        orr_dag_edge(dag, sample->owner)->lag_ns = cost_ns;
        if (unbound)
            orr_dag_edge(dag, sample->owner)->cause = ORR_CAUSE_NONE;
        break;
    }
}

/* Those of edges, or all others. */
static void set_costs(const OrrSurvey *survey, const OrrRetiming *retimings, OrrDag *dag, bool lags)
{
    for (guint i = 0; i < survey->samples->len; i++) {
        const OrrSample *sample = &g_array_index(survey->samples, OrrSample, i);
        if ((sample->kind == ORR_COST_LAG) != lags)
            continue;
        OrrId work = g_array_index(survey->slots, OrrSlot, sample->slot).work;
        OrrTime cost_ns = sample->cost_ns;
        if (retimings)
            cost_ns = retime(orr_profile_work(survey->profile, work), &retimings[work], cost_ns);
        set_cost(dag, sample, cost_ns, retimings && retimings[work].unbound);
    }
}

bool orr_survey_replay(const OrrSurvey *survey, const OrrRetiming *retimings,
                       OrrStepTimes *out_times, GError **error)
{
    const OrrReplay *surveyed = survey->window->replay;
    OrrDag *dag = orr_dag_copy(surveyed->dag);
    for (OrrId id = 1; id < dag->calls->len; id++)
        orr_dag_call(dag, id)->lead_ns = 0;
    set_costs(survey, retimings, dag, false);
    orr_dag_settle(dag, surveyed->dag);
    set_costs(survey, retimings, dag, true);

    g_autoptr(OrrReplay) replay = orr_replay_dag(surveyed->baseline, dag, error);
    if (replay)
        *out_times = orr_window_times(survey->window, replay);
    return replay;
}
