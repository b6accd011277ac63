/* orrery compare: a gate between two runs, or a baseline for later ones. */
#include "model/base/text.h"
#include "sim/analysis/compare/baseline.h"
#include "sim/analysis/compare/budget.h"
#include "sim/analysis/compare/exact.h"
#include "sim/cli/command.h"
#include "sim/cli/compare_data.h"
#include "sim/cli/compare_text.h"
#include "sim/cli/run_flags.h"
#include "sim/cli/terminal.h"
#include "traces/output/output.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *word;
    OrrComparisonWriter *write;
} formats[] = {{"text", orr_comparison_write_text},
               {"markdown", orr_comparison_write_markdown},
               {"json", orr_comparison_write_json},
               {"junit", orr_comparison_write_junit}};

/* One of the two runs. A baseline file gives only `saved`. */
typedef struct {
    OrrRunStats *saved;
    OrrExperiment *source;
    OrrSampledRun *sampled;
    OrrRunStats *stats; /* one or the other's */
} Side;

static void side_clear(Side *side)
{
    orr_sampled_run_free(side->sampled);
    orr_experiment_free(side->source);
    orr_stats_free(side->saved);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static OrrBudget *read_budget(const char *path, GError **error)
{
    if (!path)
        return orr_budget_new();
    g_autoptr(GString) text = orr_cli_read_file(path, ORR_MAX_STRING_BYTES + 1, error);
    if (text && text->len <= ORR_MAX_STRING_BYTES)
        return orr_budget_parse(text->str, text->len, path, error);
    if (text)
        orr_fail(error, ORR_ERROR_INPUT, "%s is no budget: give a key file of up to 16 MiB", path);
    return NULL;
}

static bool is_baseline(const char *path)
{
    /* A pipe could not be read a second time. */
    g_autoptr(GString) start = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                   ? orr_cli_read_file(path, strlen(ORR_BASELINE_MARK), NULL)
                                   : NULL;
    return start && strcmp(start->str, ORR_BASELINE_MARK) == 0;
}

static bool load_run(Side *side, const char *path, const OrrExperimentOptions *options,
                     GError **error)
{
    if (is_baseline(path)) {
        orr_fail(error, ORR_ERROR_USAGE,
                 "%s is a baseline, which can only stand as BASE; give a recording or a run "
                 "database",
                 path);
        return false;
    }
    side->source = orr_experiment_open((const char *[]){path, NULL}, options, error);
    if (!side->source || !orr_experiment_simulate(side->source, error))
        return false;
    const OrrReplay *replay = side->source->result->replay;
    if (replay->workload->source.partial) {
        orr_fail(error, ORR_ERROR_INPUT,
                 "%s is partial: it was cut short, and what is missing may be the "
                 "regression. Let the recording finish, then copy it again",
                 path);
        return false;
    }
    side->sampled = orr_sampled_run_new(replay, error);
    side->stats = side->sampled ? side->sampled->stats : NULL;
    return side->sampled;
}

static bool load_base(Side *side, const char *path, const OrrExperimentOptions *options,
                      GError **error)
{
    if (!is_baseline(path))
        return load_run(side, path, options, error) &&
               orr_sampled_run_make_base(side->sampled, error);
    g_autoptr(GString) text = orr_cli_read_file(path, SIZE_MAX, error);
    side->stats = side->saved = text ? orr_baseline_parse(text->str, text->len, path, error) : NULL;
    return side->saved;
}

/* Asks the run's database for its digest and for the answers to the budget's queries. Without
 * `digest` or such queries, no database is made. */
static bool consult(Side *side, const OrrBudget *budget, bool digest, bool is_base, GError **error)
{
    if (side->saved || (!digest && !orr_budget_has_queries(budget)))
        return true;
    if (!orr_experiment_tabulate(side->source, error))
        return false;
    g_autofree char *text = orr_experiment_digest(side->source);
    side->stats->digest = orr_names_add(side->stats->names, text);
    return orr_budget_ask(budget, side->source->database, is_base, side->stats, error);
}

static void check_digests(OrrComparison *comparison, const Side *base, const Side *new)
{
    const char *of_base = orr_names_text(base->stats->names, base->stats->digest);
    const char *of_new = orr_names_text(new->stats->names, new->stats->digest);
    OrrCheck check = {g_strdup("digest"), g_strdup("equal"), .values = {NAN, NAN},
                      .passed = *of_base && strcmp(of_base, of_new) == 0};
    if (!check.passed && !base->saved)
        check.text = orr_first_difference(base->source->database, new->source->database);
    if (!check.text) {
        g_autofree char *both =
            g_strdup_printf("%s -> %s%s", of_base, of_new,
                            base->saved ? " (a baseline keeps no rows to show)" : "");
        check.text = orr_text_printable(check.passed ? of_new : both);
    }
    g_array_append_val(comparison->checks, check);
}

/* Divides both runs into steps in the same way, as far as that is still open. */
static bool load_both(Side *base, Side *new, const char *const *paths, OrrExperimentOptions options,
                      GError **error)
{
    if (!load_base(base, paths[ORR_BASE], &options, error))
        return false;
    options.steps.undivided = !base->stats->found;
    options.steps.pooled = base->stats->pooled;
    if (!load_run(new, paths[ORR_NEW], &options, error))
        return false;
    if (base->saved || orr_stats_repeat_alike(base->stats, new->stats))
        return true;
    side_clear(base);
    side_clear(new);
    *base = *new = (Side){0};
    options.steps.undivided = true;
    return load_base(base, paths[ORR_BASE], &options, error) &&
           load_run(new, paths[ORR_NEW], &options, error);
}

static bool gate(const char *const *paths, const OrrExperimentOptions *options,
                 const OrrBudget *budget, bool exact, OrrComparisonWriter *write, GError **error)
{
    g_auto(Side) base = {0};
    g_auto(Side) new = {0};
    if (!load_both(&base, &new, paths, *options, error) ||
        !consult(&base, budget, exact, true, error) || !consult(&new, budget, exact, false, error))
        return false;
    g_autoptr(OrrComparison) comparison = orr_compare(base.stats, new.sampled, error);
    if (!comparison || !orr_budget_apply(budget, comparison, error))
        return false;
    if (exact)
        check_digests(comparison, &base, &new);
    if (comparison->checks->len == 0)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "nothing to compare: no limit applies to both %s and %s; record device "
                        "work or memory events, or set a limit with --budget",
                        paths[ORR_BASE], paths[ORR_NEW]);

    for (guint i = 0; i < comparison->warnings->len; i++)
        orr_cli_warn("warning: %s", (const char *)comparison->warnings->pdata[i]);
    write(comparison, paths, stdout);
    return orr_comparison_failures(comparison) == 0;
}

static bool save(const char *path, const char *baseline, const OrrExperimentOptions *options,
                 const OrrBudget *budget, GError **error)
{
    if (g_str_has_suffix(baseline, ".gz"))
        return orr_fail(error, ORR_ERROR_USAGE,
                        "a baseline is plain text: give it a name that does not end in .gz");
    g_auto(Side) side = {0};
    if (!load_run(&side, path, options, error) || !orr_sampled_run_make_base(side.sampled, error) ||
        !consult(&side, budget, true, true, error))
        return false;
    g_autoptr(OrrOutput) output = orr_output_open(baseline, "a baseline", ORR_BASELINE_MARK, error);
    if (!output)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    orr_baseline_write(side.stats, text);
    orr_output_drain(output, text);
    return orr_output_finish(output, error);
}

static OrrComparisonWriter *find_format(const char *word, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!word || strcmp(word, formats[i].word) == 0)
            return formats[i].write;
    return ORR_FAIL_NULL(error, ORR_ERROR_USAGE,
                         "--format %s: choose text, markdown, json or junit", word);
}

static bool run(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    g_autofree char *budget_path = NULL, *format = NULL, *baseline = NULL;
    gboolean exact = FALSE;
    g_auto(OrrCliFlags) flags = {0};
    orr_cli_flags_init(&flags);
    const GOptionEntry entries[] = {
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &budget_path,
         "Take limits on metrics and queries from this key file", "FILE"},
        {"exact", 0, 0, G_OPTION_ARG_NONE, &exact,
         "Demand equal digests, and show the first row that differs", NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
         "text (the default), markdown, json or junit", "FORMAT"},
        {"save-baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline,
         "Boil one run down to a small file that can stand as BASE", "FILE"},
        {0},
    };
    const GOptionEntry *const tables[] = {entries, flags.input_entries, NULL};
    g_auto(GStrv) paths = orr_cli_parse(command, argc, argv, tables, 1, 2, error);
    if (!paths || !orr_cli_flags_read(&flags, ORR_OWN_KEEP, error))
        return false;
    if (!baseline == !paths[1])
        return orr_fail(error, ORR_ERROR_USAGE,
                        "give BASE and NEW to compare, or one run with --save-baseline FILE");
    OrrComparisonWriter *write = find_format(format, error);
    g_autoptr(OrrBudget) budget = write ? read_budget(budget_path, error) : NULL;
    if (!budget)
        return false;
    return baseline ? save(paths[0], baseline, &flags.options, budget, error)
                    : gate((const char *const *)paths, &flags.options, budget, exact, write, error);
}

const OrrCliCommand orr_cli_compare = {
    .name = "compare",
    .arguments = "BASE NEW [--budget FILE] [--format FORMAT]",
    .summary = "Fail if a run is really worse than its baseline, and say why",
    .examples =
        "  orrery compare yesterday.json.gz today.json.gz\n"
        "  orrery compare main.db --save-baseline perf/baseline.txt\n"
        "  orrery compare perf/baseline.txt traces/ --budget perf/budget.ini --format junit\n"
        "  orrery compare before.jsonl after.jsonl --exact\n",
    .run = run,
};
