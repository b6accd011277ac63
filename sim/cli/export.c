/* orrery export: a run as a trace. */
#include "traces/export/export.h"
#include "sim/cli/command.h"
#include "sim/cli/run_flags.h"

static bool run(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    g_autofree char *output = NULL;
    int rank = ORR_NULL32;
    g_auto(OrrCliFlags) flags = {0};
    orr_cli_flags_init(&flags);
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the trace here; .gz compresses it, and - is stdout", "FILE"},
        {"rank", 0, 0, G_OPTION_ARG_INT, &rank, "Write only this rank", "N"},
        {0},
    };
    const GOptionEntry *const tables[] = {entries, flags.whatif_entries, flags.input_entries, NULL};
    g_auto(GStrv) paths = orr_cli_parse(command, argc, argv, tables, 1, G_MAXUINT, error);
    if (!paths || !orr_cli_flags_read(&flags, ORR_OWN_KEEP, error))
        return false;
    if (!output)
        return orr_fail(error, ORR_ERROR_USAGE, "say where the trace goes: -o FILE.json");
    g_autoptr(OrrExperiment) source =
        orr_experiment_open((const char *const *)paths, &flags.options, error);
    OrrExportOptions options = {output, rank, .narrowed = flags.options.narrowed};
    return source && orr_experiment_tabulate(source, error) &&
           orr_export(source->database, paths[0], &options, error);
}

const OrrCliCommand orr_cli_export = {
    .name = "export",
    .arguments = "RUN.db|INPUT... -o FILE.json[.gz]",
    .summary = "Write a run as a trace that Perfetto and trace analysers open",
    .examples = "  orrery export run.db -o run.json.gz\n"
                "  orrery export run.db --steps 2:4 -o two_steps.json\n"
                "  orrery export report.sqlite --scale kernel=0.5 -o faster.json.gz\n",
    .run = run,
};
