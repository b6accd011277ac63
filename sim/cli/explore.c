/* orrery explore: a program or a workload file under every fault and under perturbed times. */
#include "sim/cli/command.h"
#include "sim/cli/terminal.h"

#include "model/base/text.h"
#include "sim/analysis/explore/report.h"
#include "sim/scenario/readers.h"
#include "sim/script/script.h"

#define MAX_SEEDS 10000000
#define MAX_JOBS 512
#define DEFAULT_TIMEOUT G_STRINGIFY(ORR_DEFAULT_TIMEOUT_S) "s"

static bool execute_workload(const char *path, GError **error)
{
    g_autoptr(OrrInput) input = orr_input_open(path, NULL, error);
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    return input && orr_script_run(input, false, workload, error);
}

static int try_workload(void *path)
{
    g_autoptr(GError) error = NULL;
    if (execute_workload(path, &error))
        return 0;
    orr_cli_warn("%s", error->message);
    return 1;
}

static bool is_workload(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(OrrInput) input = orr_input_open(path, NULL, NULL);
    const OrrReader *reader = input ? orr_reader_find(&(OrrReading){.input = input}, NULL) : NULL;
    return reader && g_str_equal(reader->name, "workload");
}

/* A workload file cannot handle a failed call, so none is made to fail. */
static bool choose_workload(char **words, OrrExploreOptions *options, GError **error)
{
    if (words[1])
        return orr_fail(error, ORR_ERROR_USAGE, "a workload file takes no argument such as '%s'",
                        words[1]);
    options->subject = (OrrExplored){.function = try_workload, .data = words[0]};
    options->faults = 0;
    g_autoptr(GError) problem = NULL;
    if (execute_workload(words[0], &problem) || problem->code == ORR_ERROR_CHECK)
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

static bool choose_subject(char **words, OrrExploreOptions *options, GError **error)
{
    if (is_workload(words[0]))
        return choose_workload(words, options, error);
    options->subject = (OrrExplored){.argv = (const char *const *)words};
    g_autofree char *found = g_find_program_in_path(words[0]);
    if (found)
        return true;
    if (!g_file_test(words[0], G_FILE_TEST_EXISTS))
        return orr_fail(error, ORR_ERROR_USAGE,
                        "there is no program '%s'; give the path of one that uses liborrery",
                        words[0]);
    if (g_file_test(words[0], G_FILE_TEST_IS_EXECUTABLE) &&
        !g_file_test(words[0], G_FILE_TEST_IS_DIR))
        return orr_fail(error, ORR_ERROR_USAGE, "'%s' is not on the PATH; try ./%s", words[0],
                        words[0]);
    return orr_fail(error, ORR_ERROR_USAGE,
                    "%s is neither a program that uses liborrery nor a workload file", words[0]);
}

static bool check_flags(OrrExploreOptions *options, const char *timeout, GError **error)
{
    if (options->seeds < 0 || options->seeds > MAX_SEEDS)
        return orr_fail(error, ORR_ERROR_USAGE, "--seeds must be from 0 to %d", MAX_SEEDS);
    if (options->faults < 0)
        return orr_fail(error, ORR_ERROR_USAGE, "--faults must be 0 or more");
    if (options->jobs < 0 || options->jobs > MAX_JOBS)
        return orr_fail(error, ORR_ERROR_USAGE, "--jobs must be from 1 to %d", MAX_JOBS);
    if (timeout && (!orr_parse_duration(timeout, &options->timeout_ns) || options->timeout_ns <= 0))
        return orr_fail(error, ORR_ERROR_USAGE, "--timeout is '%s'; give a time such as 30s",
                        timeout);
    return true;
}

static bool run(const OrrCliCommand *command, int argc, char **argv, GError **error)
{
    OrrExploreOptions options = {.seeds = ORR_DEFAULT_SEEDS, .faults = ORR_ALL_FAULTS};
    g_autofree char *only = NULL, *timeout = NULL;
    const GOptionEntry flags[] = {
        {"seeds", 0, 0, G_OPTION_ARG_INT, &options.seeds,
         "Run this many trials with perturbed times (default " G_STRINGIFY(ORR_DEFAULT_SEEDS) ")",
         "N"},
        {"faults", 0, 0, G_OPTION_ARG_INT, &options.faults,
         "Fail at most this many calls of each kind, evenly spread (default: all)", "N"},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &options.jobs,
         "Run this many trials at a time (default: one for each core)", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout,
         "A trial that takes longer has hung (default " DEFAULT_TIMEOUT ", and none with --only)",
         "TIME"},
        {"only", 0, 0, G_OPTION_ARG_FILENAME, &only,
         "Run one trial and show its output: clean, alloc:3, submit:2+, seed:7...", "TRIAL"},
        {0},
    };
    g_auto(GStrv) words = orr_cli_parse(
        command, argc, argv, (const GOptionEntry *const[]){flags, NULL}, 1, G_MAXUINT, error);
    if (!words || !check_flags(&options, timeout, error) || !choose_subject(words, &options, error))
        return false;

    g_autofree char *quoted = orr_shell_words((const char *const *)words);
    g_autofree char *tail = g_strconcat(" --", quoted, NULL);
    g_autofree char *time =
        orr_shell_words((const char *[]){timeout ? timeout : DEFAULT_TIMEOUT, NULL});
    g_autofree char *limit = g_strconcat(" --timeout", time, NULL);
    options.only = only;
    options.command_limit = limit;
    options.command_head = "orrery explore --only ";
    options.command_tail = tail;
    g_autoptr(OrrExploration) exploration = orr_exploration_run(&options, error);
    if (!exploration)
        return false;
    g_autofree char *text = orr_exploration_text(exploration);
    (void)fputs(text, stdout);
    return exploration->findings->len == 0;
}

const OrrCliCommand orr_cli_explore = {
    .name = "explore",
    .arguments = "[--seeds N] -- PROGRAM [ARGUMENT...]",
    .summary = "Fail each of a program's device calls in turn, and report what breaks",
    .examples = "  orrery explore -- ./my_test --small\n"
                "  orrery explore --only alloc:3 -- gdb ./my_test\n"
                "  orrery explore --seeds 100 workload.jsonl\n",
    .run = run,
};
