/* orrery export: a run database as a trace. */
#include "sim/cli/cli.h"

#include "traces/export/export.h"

static bool run(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    g_autofree char *output = NULL;
    int rank = ORR_NULL32;
    const GOptionEntry flags[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write the trace here; .gz compresses it, and - is stdout", "FILE"},
        {"rank", 0, 0, G_OPTION_ARG_INT, &rank, "Write only this rank", "N"},
        {0},
    };
    g_auto(GStrv) paths =
        orr_cli_parse(command, argc, argv, (const GOptionEntry *const[]){flags, NULL}, 1, 1, error);
    if (!paths)
        return false;
    if (!output)
        return orr_fail(error, ORR_ERROR_USAGE, "say where the trace goes: -o FILE.json");
    g_autoptr(sqlite3) database = orr_database_open(paths[0], error);
    return database && orr_export(database, paths[0], &(OrrExportOptions){output, rank}, error);
}

const OrrCliCommand orr_cli_export = {
    .name = "export",
    .arguments = "RUN.db -o FILE.json[.gz]",
    .summary = "Write a run as a trace that Perfetto and trace analysers open",
    .examples = "  orrery replay trace.json.gz --scale kernel=0.5 -o faster.db\n"
                "  orrery export faster.db -o faster.json.gz\n",
    .run = run,
};
