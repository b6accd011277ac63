/* orr_explore(): the library's way in. */
#include "model/device/problem.h"
#include "sim/analysis/explore/report.h"
#include "sim/analysis/explore/trial.h"
#include "sim/api/orrery.h"

#include <stdio.h>
#include <string.h>

/* "NAME/TRIAL" has the exploration of that name run only that trial. */
#define ONLY_VARIABLE "ORRERY_ONLY"

static orr_status complain(orr_status status, const char *message)
{
    g_autofree char *printable = orr_text_printable(message);
    (void)fprintf(stderr, "orr_explore: %s\n", printable);
    return status;
}

static orr_status check_arguments(bool has_function, const orr_explore_options *options,
                                  OrrProblem *problem)
{
    if (!has_function)
        return ORR_REFUSE(problem, ORR_INVALID, "function is NULL; pass one");
    ORR_TRY(orr_require_input(options, sizeof *options, "options", problem));
    if (options->jobs < 0 || options->timeout_ns < 0)
        return ORR_REFUSE(problem, ORR_INVALID, "jobs and timeout_ns may not be negative");
    return options->name ? orr_require_identifier(options->name, "name", problem) : ORR_OK;
}

static const char *trial_from_environment(const char *name)
{
    const char *value = g_getenv(ONLY_VARIABLE);
    if (!value || !g_str_has_prefix(value, name))
        return NULL;
    const char *slash = value + strlen(name);
    return slash == strrchr(value, '/') ? slash + 1 : NULL;
}

static char *own_command_line(void)
{
    g_autofree char *words = NULL;
    gsize size = 0;
    if (!g_file_get_contents("/proc/self/cmdline", &words, &size, NULL))
        return g_strdup(" PROGRAM");
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (char *word = words; word < words + size; word += strlen(word) + 1)
        g_ptr_array_add(argv, word);
    g_ptr_array_add(argv, NULL);
    return orr_shell_words((const char *const *)argv->pdata);
}

static void deliver(const OrrExploration *exploration, const orr_explore_options *options,
                    void *data)
{
    if (!options->found) {
        g_autofree char *text = orr_exploration_text(exploration);
        (void)fputs(text, stderr);
        return;
    }
    for (guint i = 0; i < exploration->findings->len; i++) {
        const OrrFinding *finding = exploration->findings->pdata[i];
        OrrTrialName trial = orr_trial_name(orr_finding_trial(exploration, finding, 0));
        options->found(&(orr_finding){sizeof(orr_finding), finding->kind, finding->message,
                                      trial.text, finding->command, finding->trials->len},
                       data);
    }
}

static int count_or(int32_t given, int otherwise)
{
    return given ? MAX(given, 0) : otherwise;
}

orr_status orr_explore(int (*function)(void *data), void *data, const orr_explore_options *options)
{
    static const orr_explore_options defaults;
    options = options ? options : &defaults;
    OrrProblem problem = {0};
    orr_status status = check_arguments(function != NULL, options, &problem);
    if (status != ORR_OK) {
        complain(status, problem.error.message);
        orr_problem_clear(&problem);
        return status;
    }

    const char *name = options->name ? options->name : "function";
    g_autofree char *head = g_strconcat(ONLY_VARIABLE "=", name, "/", NULL);
    g_autofree char *tail = own_command_line();
    OrrExploreOptions chosen = {
        .subject = {.function = function, .data = data},
        .only = options->only ? options->only : trial_from_environment(name),
        .seeds = count_or(options->seeds, ORR_DEFAULT_SEEDS),
        .faults = count_or(options->faults, ORR_ALL_FAULTS),
        .jobs = options->jobs,
        .timeout_ns = options->timeout_ns,
        .command_head = head,
        .command_tail = tail,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(OrrExploration) exploration = orr_exploration_run(&chosen, &error);
    if (!exploration)
        return complain(error->code == ORR_ERROR_IO ? ORR_IO : ORR_INVALID, error->message);
    if (!exploration->findings->len)
        return ORR_OK;
    deliver(exploration, options, data);
    return ORR_HAZARD;
}
