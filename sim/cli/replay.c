/* `orrery replay` and `orrery demo`, which is a replay of an embedded workload file. */
#include "model/base/assets.h"
#include "sim/cli/command.h"
#include "sim/cli/run_flags.h"
#include "sim/cli/summary.h"
#include "sim/cli/summary_json.h"

static OrrExperiment *open_demo(const OrrExperimentOptions *options, GError **error)
{
    const OrrAsset *sample = orr_asset_find("traces/samples/demo.jsonl");
    OrrInput *input = orr_input_open_memory(sample->path, sample->text, sample->size_bytes, error);
    return input ? orr_experiment_of(input, options) : NULL;
}

static bool store_and_summarize(OrrExperiment *run, const char *output, bool json, GError **error)
{
    OrrDigestText digest = {0};
    if (!orr_experiment_simulate(run, error) ||
        ((output || json) && !orr_experiment_save(run, output, &digest, error)))
        return false;
    if (json)
        orr_summary_write_json(run->result, digest.text, stdout);
    else
        orr_summary_print(run->result, output, stdout);
    return true;
}

static bool run(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    bool demo = command == &orr_cli_demo;
    g_autofree char *output = NULL;
    gboolean json = FALSE;
    g_auto(OrrCliFlags) flags = {0};
    orr_cli_flags_init(&flags);
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the run database here", "RUN.db"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the summary as JSON", NULL},
        {0},
    };
    const GOptionEntry *const tables[] = {entries, flags.whatif_entries, flags.input_entries, NULL};
    g_auto(GStrv) paths =
        orr_cli_parse(command, argc, argv, tables, demo ? 0 : 1, demo ? 0 : G_MAXUINT, error);
    if (!paths || !orr_cli_flags_read(&flags, ORR_OWN_IGNORE, error))
        return false;
    if (g_strcmp0(output, "-") == 0)
        return orr_fail(error, ORR_ERROR_USAGE,
                        "a run database cannot go to stdout: give -o a file");
    g_autoptr(OrrExperiment) experiment =
        demo ? open_demo(&flags.options, error)
             : orr_experiment_open((const char *const *)paths, &flags.options, error);
    if (!experiment || !store_and_summarize(experiment, output, json, error))
        return false;

    if (demo && !json)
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
    .run = run,
};

const OrrCliCommand orr_cli_demo = {
    .name = "demo",
    .arguments = "[-o RUN.db] [WHAT-IF...]",
    .summary = "Replay a built-in sample, and show what to try next",
    .examples = "  orrery demo\n"
                "  orrery demo --scale 'kernel:*attention*=0.5' -o demo.db\n",
    .run = run,
};
