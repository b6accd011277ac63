/* orrery compare: a gate between two runs. */
#include "model/base/text.h"
#include "sim/cli/stored.h"

static bool run(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    g_auto(OrrCliFlags) flags;
    orr_cli_flags_init(&flags);
    const GOptionEntry *const tables[] = {flags.input_entries, NULL};
    g_auto(GStrv) paths = orr_cli_parse(command, argc, argv, tables, 2, 2, error);
    g_autoptr(OrrCliRun) base = paths ? orr_cli_run_as_stored(paths[0], &flags, error) : NULL;
    g_autoptr(OrrCliRun) new = base ? orr_cli_run_as_stored(paths[1], &flags, error) : NULL;
    if (!new)
        return false;
    OrrTime before_ns = base->result->run.period_ns, after_ns = new->result->run.period_ns;
    printf("recorded period: %s, then %s\n", orr_duration(before_ns).text,
           orr_duration(after_ns).text);
    return (double)after_ns <= 1.03 * (double)before_ns;
}

const OrrCliCommand orr_cli_compare = {
    .name = "compare",
    .arguments = "BASE NEW",
    .summary = "Fail if a run is worse than its baseline",
    .examples = "  orrery compare base.db new.db\n",
    .run = run,
};
