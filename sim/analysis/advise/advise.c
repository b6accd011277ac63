/* The changes worth trying, what to say about each, and their ranking. */
#include "sim/analysis/advise/advise.h"

#include "model/base/text.h"
#include "sim/analysis/advise/suspects.h"

#include <string.h>

#define LONGEST_NAME 64

/* What to change in the program, and how PyTorch spells it. */
static const struct {
    const char *anywhere;
    const char *in_pytorch;
} remedies[] = {
    [ORR_CHANGE_KERNEL] = {"Tune or fuse kernels, or use a narrower type.", NULL},
    [ORR_CHANGE_COPY] = {"Move fewer or narrower values, or copy on a stream of its own.", NULL},
    [ORR_CHANGE_COLLECTIVE] =
        {"Reduce in a narrower type or in larger buckets, or use a faster link.", NULL},
    [ORR_CHANGE_HOST] = {"Do less for each launch, or use larger batches.", "torch.compile()"},
    [ORR_CHANGE_SCOPE] = {"Do less there, or do it ahead of time in a worker.",
                          "for data, DataLoader(num_workers=...)"},
    [ORR_CHANGE_OP] = {"Try a fused or lower-precision version, or friendlier shapes.",
                       "torch.autocast() or torch.compile()"},
    [ORR_CHANGE_GRAPH] = {"Capture it as a graph; its shapes and addresses must stay the same.",
                          "torch.cuda.graph()"},
    [ORR_CHANGE_DROP_SYNC] =
        {"Keep the value on the device, read it less often, or read it a step later.",
         "look for .item(), .cpu() and print()"},
    [ORR_CHANGE_PINNED] = {"Copy from and to page-locked memory.",
                           "pin_memory=True and non_blocking=True"},
};

/* `title` is followed by the name, where a suspect gives one. */
typedef struct {
    OrrChangeKind change;
    const char *title;
} Trial;

static const struct {
    guint most;
    Trial trial;
} trials_by_suspect[ORR_SUSPECT_KINDS] = {
    [ORR_SUSPECT_KERNEL] = {6, {ORR_CHANGE_KERNEL, "Halve the kernel"}},
    [ORR_SUSPECT_OPERATOR] = {4, {ORR_CHANGE_OP, "Halve the device time of"}},
    [ORR_SUSPECT_HOST] = {6, {ORR_CHANGE_SCOPE, "Halve the host time in"}},
    [ORR_SUSPECT_EAGER] = {4, {ORR_CHANGE_GRAPH, "Graph"}},
    [ORR_SUSPECT_SYNC] = {4, {ORR_CHANGE_DROP_SYNC, "Stop waiting for the device in"}},
};

typedef struct {
    const OrrReplay *baseline;
    const OrrSuspects *suspects;
    OrrVerdict verdict;
    GArray *advice;
} Adviser;

static const char *why_not(const Adviser *adviser, OrrChangeKind change)
{
    bool on_device = change == ORR_CHANGE_KERNEL || change == ORR_CHANGE_OP ||
                     change == ORR_CHANGE_COPY || change == ORR_CHANGE_COLLECTIVE;
    if (change == ORR_CHANGE_DROP_SYNC)
        return "The device has little idle time that this wait causes.";
    OrrBound bound = adviser->verdict.bound;
    if (bound == ORR_BOUND_UNEXPLAINED)
        return "Most of the step is unexplained, and no change is known to shorten that.";
    if (bound == ORR_BOUND_COMMUNICATION && change != ORR_CHANGE_COLLECTIVE)
        return "The step is bound by communication: the rest would only wait longer for it.";
    if (on_device && bound == ORR_BOUND_HOST)
        return "The step is bound by the host: the device would only wait longer for launches.";
    if (!on_device && change != ORR_CHANGE_PINNED && bound == ORR_BOUND_DEVICE)
        return "The step is bound by the device: the host would only wait longer for it.";
    return "It is too small a part of the step, or runs beside something longer.";
}

static char *remedy_for(const Adviser *adviser, OrrChangeKind change)
{
    const OrrWorkload *workload = adviser->baseline->workload;
    if (remedies[change].in_pytorch &&
        strcmp(orr_workload_text(workload, workload->source.format), "kineto") == 0)
        return g_strdup_printf("%s In PyTorch: %s.", remedies[change].anywhere,
                               remedies[change].in_pytorch);
    return g_strdup(remedies[change].anywhere);
}

static void try_change(Adviser *adviser, Trial trial, const char *glob, bool named)
{
    g_autoptr(OrrScenario) scenario = orr_scenario_new();
    orr_scenario_add(scenario, trial.change, glob, 0.5);
    g_autoptr(OrrReplay) changed = orr_replay_change(adviser->baseline, scenario, NULL);
    if (!changed)
        return;

    /* Skip a whole-run change that saves exactly what a narrower one does. */
    for (guint i = 0; !named && i < adviser->advice->len; i++) {
        const OrrAdvice *narrower = &g_array_index(adviser->advice, OrrAdvice, i);
        if (narrower->helps && narrower->period_ns == changed->period_ns)
            return;
    }

    OrrTime before_ns = adviser->baseline->period_ns;
    g_autofree char *name = named ? orr_text_shorten(glob, LONGEST_NAME) : NULL;
    OrrAdvice advice = {.title = g_strjoin(" ", trial.title, name, NULL),
                        .flags = orr_scenario_flags(scenario),
                        .sweeping = !named,
                        .period_ns = changed->period_ns,
                        .saved_ns = before_ns - changed->period_ns};
    advice.helps = advice.saved_ns > 0 && advice.saved_ns >= before_ns / 100;
    /* A change that leaves the step as it was is not worth another walk along the path. */
    bool differs =
        advice.helps || changed->dag->diagnostics->len > adviser->baseline->dag->diagnostics->len;
    OrrVerdict verdict = differs ? orr_verdict(changed, NULL, &adviser->verdict) : adviser->verdict;
    advice.trust = verdict.grade;
    advice.trust_reason = g_strdup(verdict.reason);
    advice.remedy =
        advice.helps ? remedy_for(adviser, trial.change) : g_strdup(why_not(adviser, trial.change));
    g_array_append_val(adviser->advice, advice);
}

static void try_whole_run(Adviser *adviser)
{
    const OrrSuspects *suspects = adviser->suspects;
    const struct {
        bool applies;
        const char *glob;
        Trial trial;
    } trials[] = {
        {suspects->step_glob != NULL, suspects->step_glob, {ORR_CHANGE_GRAPH, "Graph each step"}},
        {suspects->globs[ORR_SUSPECT_SYNC]->len > 1,
         "*",
         {ORR_CHANGE_DROP_SYNC, "Stop waiting for the device anywhere"}},
        {suspects->has_pageable_copies, NULL, {ORR_CHANGE_PINNED, "Pin pageable copies"}},
        {suspects->has_copies, NULL, {ORR_CHANGE_COPY, "Halve every copy"}},
        {suspects->has_collectives, NULL, {ORR_CHANGE_COLLECTIVE, "Halve every collective"}},
        {suspects->globs[ORR_SUSPECT_KERNEL]->len > 1,
         NULL,
         {ORR_CHANGE_KERNEL, "Halve every kernel"}},
        {true, NULL, {ORR_CHANGE_HOST, "Halve all host time"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++)
        if (trials[i].applies)
            try_change(adviser, trials[i].trial, trials[i].glob, false);
}

static void clear_advice(void *data)
{
    OrrAdvice *advice = data;
    g_free(advice->title);
    g_free(advice->remedy);
    g_free(advice->flags);
    g_free(advice->trust_reason);
}

/* Of those that do not help, sweeping changes come first, as they rule out the most. */
static int most_saved_first(const void *left, const void *right)
{
    const OrrAdvice *a = left;
    const OrrAdvice *b = right;
    OrrTime a_ns = a->helps ? a->saved_ns : a->sweeping - 1;
    OrrTime b_ns = b->helps ? b->saved_ns : b->sweeping - 1;
    return (a_ns < b_ns) - (a_ns > b_ns);
}

GArray *orr_advise(const OrrReplay *baseline)
{
    GArray *advice = g_array_new(FALSE, FALSE, sizeof(OrrAdvice));
    g_array_set_clear_func(advice, clear_advice);
    if (baseline->period_ns == ORR_NULL)
        return advice;

    g_auto(OrrSuspects) suspects = orr_suspects_find(baseline);
    Adviser adviser = {baseline, &suspects, orr_verdict(baseline, NULL, NULL), advice};
    for (OrrSuspectKind kind = 0; kind < ORR_SUSPECT_KINDS; kind++)
        for (guint i = 0; i < MIN(suspects.globs[kind]->len, trials_by_suspect[kind].most); i++)
            try_change(&adviser, trials_by_suspect[kind].trial, suspects.globs[kind]->pdata[i],
                       true);
    try_whole_run(&adviser);
    g_array_sort(advice, most_saved_first);
    return advice;
}
