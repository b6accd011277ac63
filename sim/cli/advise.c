/* `orrery advise`. */
#include "sim/analysis/advise/advise.h"

#include "model/base/text.h"
#include "sim/analysis/overview.h"
#include "sim/cli/command.h"
#include "sim/cli/run_flags.h"
#include "sim/cli/terminal.h"
#include "traces/table/printer.h"

#define MOST_HELPFUL 8
#define MOST_UNHELPFUL 5

static void print_line(const char *prefix, const char *text)
{
    g_autofree char *printable = orr_text_printable(text);
    printf("%s%s\n", prefix, printable);
}

static void print_for_people(const OrrExperiment *run, const GArray *list)
{
    OrrTime period_ns = run->baseline->period_ns;
    const OrrVerdict *verdict = &run->result->verdict;
    printf("%s takes %s, %s. Each of these %u changes was simulated by itself.\n",
           orr_steps_divide(run->baseline->steps) ? "The median step" : "The run",
           orr_duration(period_ns).text, orr_bound_phrase(verdict->bound), list->len);
    printf("Trust is %s: %s.\n", orr_grade_words[verdict->grade], verdict->reason);
    guint helpful = 0;
    guint unhelpful = 0;
    for (guint i = 0; i < list->len; i++) {
        const OrrAdvice *advice = &g_array_index(list, OrrAdvice, i);
        if (advice->helps ? ++helpful > MOST_HELPFUL : ++unhelpful > MOST_UNHELPFUL)
            continue;
        if (advice->helps) {
            printf("\n%2u. Saves %s (%s): ", helpful, orr_duration(advice->saved_ns).text,
                   orr_share(advice->saved_ns, period_ns).text);
            print_line("", advice->title);
            print_line("    ", advice->remedy);
            print_line("    ", advice->flags);
            if (advice->trust != verdict->grade)
                printf("    Trust in this one is %s: %s.\n", orr_grade_words[advice->trust],
                       advice->trust_reason);
            continue;
        }
        if (unhelpful == 1)
            puts("\nThese would not help:");
        printf("  - ");
        g_autofree char *line = g_strdup_printf("%s (%s)", advice->title,
                                                orr_change(period_ns, advice->period_ns).text);
        print_line("", line);
        print_line("    ", advice->remedy);
    }
    if (helpful > MOST_HELPFUL || unhelpful > MOST_UNHELPFUL)
        puts("\n--format table lists them all.");

    g_autoptr(OrrOverview) overview = orr_overview_new(run->result);
    for (guint i = 0; i < overview->warnings->len; i++)
        print_line("\nWarning: ", overview->warnings->pdata[i]);
}

static void print_table(const OrrExperiment *run, const GArray *list, OrrStyle style)
{
    OrrPrintOptions options = orr_cli_print_options();
    options.style = style;
    g_autoptr(OrrPrinter) table = orr_printer_new(
        stdout, options,
        (const char *[]){"change", "saved_ns", "saved_percent", "period_ns", "helps", "flags",
                         "remedy", "trust", "trust_reason", NULL});
    for (guint i = 0; i < list->len; i++) {
        const OrrAdvice *advice = &g_array_index(list, OrrAdvice, i);
        orr_printer_text(table, advice->title);
        orr_printer_integer(table, advice->saved_ns);
        orr_printer_real(table,
                         100 * (double)advice->saved_ns / (double)MAX(run->baseline->period_ns, 1));
        orr_printer_integer(table, advice->period_ns);
        orr_printer_integer(table, advice->helps);
        orr_printer_text(table, advice->flags);
        orr_printer_text(table, advice->remedy);
        orr_printer_text(table, orr_grade_words[advice->trust]);
        orr_printer_text(table, advice->trust_reason);
    }
}

static bool run_advise(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    g_auto(OrrCliFlags) flags = {0};
    orr_cli_flags_init(&flags);
    g_autofree char *format = NULL;
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
         "List every change as a table, csv, json or markdown", "FORMAT"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "The same as --format json", NULL},
        {0},
    };
    g_auto(GStrv) paths = orr_cli_parse(
        command, argc, argv, (const GOptionEntry *[]){entries, flags.input_entries, NULL}, 1,
        G_MAXUINT, error);
    OrrStyle style = ORR_STYLE_TABLE;
    if (!paths || !orr_style_parse(json ? "json" : format, &style, error) ||
        !orr_cli_flags_read(&flags, ORR_OWN_DROP, error))
        return false;
    g_autoptr(OrrExperiment) run =
        orr_experiment_open((const char *const *)paths, &flags.options, error);
    if (!run || !orr_experiment_simulate(run, error))
        return false;
    if (run->baseline->period_ns == ORR_NULL)
        return orr_fail(
            error, ORR_ERROR_INPUT,
            "%s: no step launches device work, so there is no time to save; for memory, "
            "use `orrery replay --memory SIZE`",
            paths[0]);

    g_autoptr(GArray) advice = orr_advise(run->baseline);
    if (format || json)
        print_table(run, advice, style);
    else
        print_for_people(run, advice);
    return true;
}

const OrrCliCommand orr_cli_advise = {
    .name = "advise",
    .arguments = "INPUT...",
    .summary = "Simulate the plausible changes, and rank them by time saved",
    .examples = "  orrery advise trace.json.gz\n"
                "  orrery advise run.db --steps 2: --format markdown\n",
    .run = run_advise,
};
