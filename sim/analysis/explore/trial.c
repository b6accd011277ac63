/* Names trials, and reads their names. */
#include "sim/analysis/explore/trial.h"

#include <inttypes.h>
#include <string.h>

const char *const orr_probe_point_words[ORR_PROBE_POINTS] = {"alloc",    "transfer", "compile",
                                                             "dispatch", "submit",   "fence"};

static const char *const nouns[ORR_PROBE_POINTS] = {"allocation", "transfer",   "compilation",
                                                    "dispatch",   "submission", "fence"};

OrrTrialName orr_trial_name(const OrrTrial *trial)
{
    OrrTrialName name = {"clean"};
    char simulator[16] = "";
    if (trial->simulator)
        g_snprintf(simulator, sizeof simulator, "@%" PRIu32, trial->simulator + 1);
    if (trial->call)
        g_snprintf(name.text, sizeof name.text, "%s:%" PRIu64 "%s%s",
                   orr_probe_point_words[trial->point], trial->call, trial->lasting ? "+" : "",
                   simulator);
    else if (trial->seed)
        g_snprintf(name.text, sizeof name.text, "seed:%" PRIu64, trial->seed);
    return name;
}

/* Parses loosely, and then accepts the name only if the trial prints as the same text. */
bool orr_trial_parse(const char *name, OrrTrial *out_trial, GError **error)
{
    const char *colon = strchr(name, ':'), *at = strchr(name, '@');
    uint64_t number = colon ? g_ascii_strtoull(colon + 1, NULL, 10) : 0;
    *out_trial = (OrrTrial){.seed = number};
    for (OrrProbePoint point = 0; point < ORR_PROBE_POINTS; point++)
        if (g_str_has_prefix(name, orr_probe_point_words[point]))
            *out_trial = (OrrTrial){
                .call = number,
                .simulator = at ? (uint32_t)g_ascii_strtoull(at + 1, NULL, 10) - 1 : 0,
                .point = point,
                .lasting = strchr(name, '+') != NULL,
            };
    if (g_str_equal(name, orr_trial_name(out_trial).text) &&
        out_trial->simulator < ORR_BOARD_SIMULATORS)
        return true;
    return orr_fail(error, ORR_ERROR_USAGE,
                    "there is no trial '%s'; give clean, seed:N or POINT:N, where POINT is alloc, "
                    "transfer, compile, dispatch, submit or fence, and N counts from 1. Add + for "
                    "a lasting fault, then @N for a simulator after the first",
                    name);
}

char *orr_trial_describe(const OrrTrial *trial)
{
    if (!trial->call)
        return trial->seed ? g_strdup_printf("times are perturbed by seed %" PRIu64, trial->seed)
                           : g_strdup("nothing is injected");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %" PRIu64, nouns[trial->point], trial->call);
    if (trial->simulator)
        g_string_append_printf(text, " of simulator %" PRIu32, trial->simulator + 1);
    return g_string_free(
        g_string_append(text, trial->lasting ? " and all after it fail" : " fails"), FALSE);
}
