/* Chooses the method of a comparison, and works out the two periods to compare. */
#include "sim/analysis/compare/compare.h"

#include "model/base/text.h"
#include "sim/analysis/compare/reasons.h"

#include <math.h>
#include <string.h>

/* Of the device time. If less matches, replaying with BASE's costs cancels too little noise. */
#define LEAST_MATCHED_SHARE 0.5

const char *const orr_method_words[] = {"noise_free", "recorded", "direct", "untimed"};

const char *const orr_reason_words[] = {"added",   "removed", "slower",  "faster",
                                        "changed", "replay",  "overlap", "order"};

static bool check_comparable(const OrrRunStats *base, const OrrRunStats *new, GError **error)
{
    if (!base->steps != !new->steps)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "nothing to compare: %s has no device work in its steps, and the other "
                        "has; record both the same way",
                        base->steps ? "NEW" : "BASE");
    if (base->steps && base->marked != new->marked)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "nothing to compare: %s is divided into steps and the other is not; mark "
                        "the steps of both, or name a scope that both have with --step GLOB",
                        base->marked ? "BASE" : "NEW");
    if (base->steps && !orr_stats_repeat_alike(base, new))
        return orr_fail(error, ORR_ERROR_INPUT,
                        "nothing to compare: neither run marks steps, and their work does not "
                        "repeat alike; name the steps' scopes with --step GLOB");
    return true;
}

static void warn(OrrComparison *comparison, char *text)
{
    g_autofree char *raw = text;
    g_ptr_array_add(comparison->warnings, orr_text_printable(raw));
}

/* Warns if the two runs were recorded under different conditions. */
static void warn_of_conditions(OrrComparison *comparison)
{
    const OrrRunStats *base = comparison->stats[ORR_BASE], *new = comparison->stats[ORR_NEW];
    const char *base_devices = orr_names_text(base->names, base->devices);
    const char *new_devices = orr_names_text(new->names, new->devices);
    if (*base_devices && *new_devices && strcmp(base_devices, new_devices) != 0)
        warn(comparison, g_strdup_printf("the runs are from different devices: %s, then %s",
                                         base_devices, new_devices));
    if (base->ranks != new->ranks)
        warn(comparison, g_strdup_printf("the number of ranks differs: %s, then %s",
                                         orr_count(base->ranks).text, orr_count(new->ranks).text));
    const struct {
        bool of_base, of_new;
        const char *text;
    } conditions[] = {
        {base->simulated, new->simulated, "is simulated"},
        {base->python_stacks, new->python_stacks, "has Python stacks, which inflate host time"},
        {!isnan(base->metrics[ORR_METRIC_PEAK_MEMORY]),
         !isnan(new->metrics[ORR_METRIC_PEAK_MEMORY]),
         "has memory events, so peak memory is not judged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        if (conditions[i].of_base != conditions[i].of_new)
            warn(comparison, g_strdup_printf("only %s %s", conditions[i].of_base ? "BASE" : "NEW",
                                             conditions[i].text));
}

static void warn_of_method(OrrComparison *comparison)
{
    const OrrRunStats *base = comparison->stats[ORR_BASE], *new = comparison->stats[ORR_NEW];
    if (comparison->method == ORR_METHOD_RECORDED)
        warn(comparison,
             g_strdup_printf(
                 "little of the work matches (%s of the device time), so the recorded "
                 "periods are judged, noise and all",
                 orr_share(llround(1e6 * comparison->diff->matched_share), 1000000).text));
    if (new->found)
        warn(comparison, g_strdup("the runs mark no steps, so each repeat of their work is taken "
                                  "for one; name the steps' scopes with --step GLOB"));
    if (comparison->method != ORR_METHOD_NOISE_FREE)
        return;
    if (!new->marked && !new->found)
        warn(comparison,
             g_strdup("the runs mark no steps, so each is judged as one and must do the "
                      "same amount of work; name the steps' scopes with --step GLOB"));
    else if (MIN(base->steps, new->steps) < ORR_ENOUGH_STEPS)
        warn(comparison, g_strdup_printf("with fewer than %d steady steps, only large changes in "
                                         "host time are told from noise; record more steps",
                                         ORR_ENOUGH_STEPS));
}

static OrrMethod choose_method(const OrrComparison *comparison)
{
    const OrrRunStats *base = comparison->stats[ORR_BASE], *new = comparison->stats[ORR_NEW];
    if (new->steps == 0)
        return ORR_METHOD_UNTIMED;
    if (base->simulated && new->simulated)
        return ORR_METHOD_DIRECT;
    return comparison->diff->matched_share < LEAST_MATCHED_SHARE ? ORR_METHOD_RECORDED
                                                                 : ORR_METHOD_NOISE_FREE;
}

static void fill_metrics(OrrComparison *comparison, OrrStepTimes retimed)
{
    const OrrStepTimes noise_free[] = {comparison->stats[ORR_BASE]->typical, retimed};
    for (size_t run = 0; run < ORR_RUNS; run++) {
        const double *own = comparison->stats[run]->metrics;
        for (OrrMetric metric = 0; metric < ORR_METRIC_COUNT; metric++)
            comparison->metrics[metric][run] = own[metric];
        OrrStepTimes recorded = {comparison->stats[run]->steady_period_ns,
                                 .span_ns = own[ORR_METRIC_RECORDED_SPAN]};
        comparison->metrics[ORR_METRIC_PERIOD][run] = orr_comparison_period_ns(
            comparison, comparison->method == ORR_METHOD_NOISE_FREE ? noise_free[run] : recorded);
    }
}

static void clear_check(void *data)
{
    OrrCheck *check = data;
    g_free(check->name);
    g_free(check->limit);
    g_free(check->text);
}

OrrComparison *orr_compare(const OrrRunStats *base, const OrrSampledRun *new, GError **error)
{
    if (!check_comparable(base, new->stats, error))
        return NULL;
    g_autoptr(OrrComparison) comparison = g_new(OrrComparison, 1);
    *comparison = (OrrComparison){
        .stats = {base, new->stats},
        .diff = orr_diff_new(base, new->stats),
        .by_span = base->single_step || new->stats->single_step,
        .reasons = g_array_new(FALSE, FALSE, sizeof(OrrReason)),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .checks = g_array_new(FALSE, FALSE, sizeof(OrrCheck)),
    };
    g_array_set_clear_func(comparison->checks, clear_check);
    comparison->method = choose_method(comparison);
    warn_of_conditions(comparison);
    warn_of_method(comparison);

    OrrStepTimes retimed;
    if (!orr_sampled_run_replay(new, comparison->diff->retimings, &retimed, error))
        return NULL;
    fill_metrics(comparison, retimed);
    if (comparison->method != ORR_METHOD_UNTIMED &&
        !orr_comparison_find_reasons(comparison, new, retimed, error))
        return NULL;
    return g_steal_pointer(&comparison);
}

void orr_comparison_free(OrrComparison *comparison)
{
    if (!comparison)
        return;
    orr_diff_free(comparison->diff);
    g_array_unref(comparison->reasons);
    g_ptr_array_unref(comparison->warnings);
    g_array_unref(comparison->checks);
    g_free(comparison);
}

guint orr_comparison_failures(const OrrComparison *comparison)
{
    guint failures = 0;
    for (guint i = 0; i < comparison->checks->len; i++)
        failures += !g_array_index(comparison->checks, OrrCheck, i).passed;
    return failures;
}
