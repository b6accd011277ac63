/* What users type: --scale, globs, --steps, sizes and durations. Also names, as they are shown. */
#include "tests/fuzz/support/fuzz.h"

#include "model/allocator/settings.h"
#include "model/base/text.h"
#include "sim/replay/replay.h"

static void read_amounts(const char *text)
{
    double number;
    int64_t whole;
    orr_parse_number(text, &number);
    if (orr_parse_size(text, &whole))
        g_assert_true(whole >= 0 && *orr_size(whole).text);
    if (orr_parse_duration(text, &whole))
        g_assert_true(*orr_duration(whole).text);
    OrrCachingSettings settings = orr_caching_settings_parse(text);
    g_assert_true(orr_caching_round(&settings, 3000001) >= 3000001);
}

static void show_name(const char *text, size_t columns)
{
    g_autofree char *shown = orr_text_shorten(text, columns);
    g_assert_true(g_utf8_validate(shown, -1, NULL) && orr_text_columns(shown) <= columns);
    for (const char *at = shown; *at; at++)
        g_assert_true(!g_ascii_iscntrl(*at));
    g_free(orr_text_stem(text));

    g_autofree char *word = orr_shell_word(text);
    g_autofree char *unquoted = g_shell_unquote(word, NULL);
    g_assert_true(g_strcmp0(unquoted, text) == 0);
}

static void select_with(const OrrReplay *baseline, const char *text, size_t size)
{
    g_autoptr(OrrScenario) scenario = orr_scenario_new();
    OrrStepOptions steps = {0};
    if (orr_step_options_parse_range(&steps, text, NULL) || size % 4 == 0) {
        steps.glob = size % 4 == 0 ? text : NULL;
        /* A glob is interned, and the baseline's names would grow for ever. */
        g_autoptr(OrrWorkload) workload = fuzz_load_seed("trace/training.json");
        orr_replay_free(orr_replay_new(workload, &steps, NULL));
    }
    if (!orr_scenario_parse(scenario, "scale", text, NULL))
        orr_scenario_add(scenario, size % 2 ? ORR_CHANGE_GRAPH : ORR_CHANGE_DROP_SYNC, text, 1);
    orr_replay_free(orr_replay_change(baseline, scenario, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static OrrReplay *baseline;
    if (!baseline)
        baseline =
            orr_replay_new(fuzz_load_seed("trace/training.json"), &(OrrStepOptions){0}, NULL);
    g_autofree char *text = g_strndup((const char *)data, size);
    read_amounts(text);
    show_name(text, 8 + size % 40);
    select_with(baseline, text, size);
    return 0;
}
