/* An exploration as text. */
#include "sim/analysis/explore/report.h"

#include "sim/analysis/explore/trial.h"
#include "sim/replay/whatif/scenario.h"

#define LISTED_TRIALS 6

char *orr_shell_words(const char *const *words)
{
    GString *text = g_string_new(NULL);
    for (; *words; words++) {
        g_autofree char *word = orr_shell_word(*words);
        g_string_append_printf(text, " %s", word);
    }
    return g_string_free(text, FALSE);
}

static void append_count(GString *text, uint64_t count, const char *noun)
{
    g_string_append_printf(text, "%s %s%s", orr_count((int64_t)count).text, noun,
                           count == 1 ? "" : "s");
}

static void append_finding(GString *text, const OrrExploration *exploration,
                           const OrrFinding *finding)
{
    g_autofree char *kind = orr_text_printable(finding->kind);
    g_autofree char *message = orr_text_printable(finding->message);
    g_autofree char *command = orr_text_printable(finding->command);
    g_autofree char *when = orr_trial_describe(orr_finding_trial(exploration, finding, 0));
    g_string_append_printf(text, "%s: %s\n  when %s", kind, message, when);

    guint count = finding->trials->len;
    /* A finding of the clean run recurs in most trials, so those are not listed. */
    guint listed = g_array_index(finding->trials, size_t, 0) ? MIN(count, 1 + LISTED_TRIALS) : 1;
    for (guint i = 1; i < listed; i++)
        g_string_append_printf(text, "%s %s", i == 1 ? "; also in" : ",",
                               orr_trial_name(orr_finding_trial(exploration, finding, i)).text);
    if (count > listed)
        append_count(g_string_append(text, ", and in "), count - listed, "more trial");
    if (finding->is_fleeting)
        g_string_append(text, "\n  It did not recur when run alone: trials may share a file (try "
                              "one job at a time), or threads may race.");
    g_string_append_printf(text, "\n  $ %s\n\n", command);
}

static void append_totals(GString *text, const OrrExploration *exploration)
{
    append_count(text, exploration->findings->len, "finding");
    append_count(g_string_append(text, " in "), exploration->trials->len, "trial");
    append_count(g_string_append(text, " of "), exploration->simulators, "simulator");
    g_string_append(text, ". Calls that can fail:");
    for (size_t point = 0; point < ORR_PROBE_POINTS; point++)
        g_string_append_printf(text, "%s %s %s", point ? "," : "", orr_probe_point_words[point],
                               orr_count((int64_t)exploration->calls[point]).text);
    g_string_append(text, ".\n");
}

char *orr_exploration_text(const OrrExploration *exploration)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < exploration->findings->len; i++)
        append_finding(text, exploration, exploration->findings->pdata[i]);
    append_totals(text, exploration);

    if (exploration->is_cut_short)
        g_string_append(text, "The clean run must succeed before anything else is tried.\n");
    if (exploration->simulators > ORR_BOARD_SIMULATORS)
        g_string_append_printf(text, "Only the first %s simulators are given faults.\n",
                               orr_count(ORR_BOARD_SIMULATORS).text);
    if (exploration->unreached) {
        append_count(text, exploration->unreached, "trial");
        g_string_append(text, exploration->trials->len == 1
                                  ? " never reached the call that was to fail.\n"
                                  : " never reached the call that was to fail: the calls differ "
                                    "from run to run.\n");
    }
    return g_string_free(text, FALSE);
}
