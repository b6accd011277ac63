/* `orrery replay` and `orrery demo`, which is a replay of an embedded workload file. */
#include "model/base/assets.h"
#include "sim/cli/command.h"
#include "sim/cli/run_flags.h"
#include "sim/cli/summary.h"
#include "sim/cli/summary_json.h"

typedef struct {
    OrrCliFlags flags;
    char *output;
    gboolean json;
} Options;

static void options_clear(Options *options)
{
    orr_cli_flags_clear(&options->flags);
    g_free(options->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static char **parse(const OrrCliCommand *command, int argc, char **argv, guint least, guint most,
                    Options *options, GError **error)
{
    orr_cli_flags_init(&options->flags);
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output, "Write the run database here",
         "RUN.db"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print the summary as JSON", NULL},
        {0},
    };
    const GOptionEntry *const tables[] = {entries, options->flags.whatif_entries,
                                          options->flags.input_entries, NULL};
    g_auto(GStrv) arguments = orr_cli_parse(command, argc, argv, tables, least, most, error);
    if (!arguments || !orr_cli_flags_read(&options->flags, ORR_OWN_IGNORE, error))
        return NULL;
    if (g_strcmp0(options->output, "-") == 0) {
        orr_fail(error, ORR_ERROR_USAGE, "a run database cannot go to stdout: give -o a file");
        return NULL;
    }
    return g_steal_pointer(&arguments);
}

static bool store_and_summarize(OrrExperiment *run, const Options *options, GError **error)
{
    OrrDigestText digest = {0};
    bool needs_rows = options->output || options->json;
    if (!orr_experiment_simulate(run, error) ||
        (needs_rows && !orr_experiment_save(run, options->output, &digest, error)))
        return false;
    if (options->json)
        orr_summary_write_json(run->result, digest.text, stdout);
    else
        orr_summary_print(run->result, options->output, stdout);
    return true;
}

static bool run_replay(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(GStrv) paths = parse(command, argc, argv, 1, G_MAXUINT, &options, error);
    g_autoptr(OrrExperiment) run =
        paths ? orr_experiment_open((const char *const *)paths, &options.flags.options, error)
              : NULL;
    return run && store_and_summarize(run, &options, error);
}

static bool run_demo(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(GStrv) none = parse(command, argc, argv, 0, 0, &options, error);
    if (!none)
        return false;
    const OrrAsset *sample = orr_asset_find("traces/samples/demo.jsonl");
    OrrInput *input = orr_input_open_memory(sample->path, sample->text, sample->size_bytes, error);
    g_autoptr(OrrExperiment) run = input ? orr_experiment_of(input, &options.flags.options) : NULL;
    if (!run || !store_and_summarize(run, &options, error))
        return false;

    if (!options.json)
        fputs("\nThat was a synthetic inference server. Three things to try next:\n"
              "  orrery demo --scale 'kernel:*attention*=0.5'     # what would faster attention "
              "buy?\n"
              "  orrery demo -o demo.db && orrery advise demo.db  # which change would buy most?\n"
              "  orrery query demo.db @kernels                    # or any SQL of your own\n",
              stdout);
    return true;
}

const OrrCliCommand orr_cli_replay = {
    .name = "replay",
    .arguments = "INPUT... [-o RUN.db] [WHAT-IF...]",
    .summary = "Simulate a recording, as it was or under a change",
    .examples = "  orrery replay trace.json.gz -o run.db\n"
                "  orrery replay run.db --scale 'kernel:*gemm*=0.5'\n"
                "  orrery replay trace.json --graph 'ProfilerStep#*' --drop-sync aten::item\n"
                "  orrery replay traces/ --scale collective=0.5 --scale kernel@3=1.2\n"
                "  orrery replay snapshot.pickle --memory 24GiB\n",
    .run = run_replay,
};

const OrrCliCommand orr_cli_demo = {
    .name = "demo",
    .arguments = "[-o RUN.db] [WHAT-IF...]",
    .summary = "Replay a built-in sample, and show what to try next",
    .examples = "  orrery demo\n"
                "  orrery demo --scale 'kernel:*attention*=0.5' -o demo.db\n",
    .run = run_demo,
};
