/* The benchmark runner: times work side by side, and prints one table. */
#include "bench/bench.h"
#include "sim/cli/heap.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROW_FORMAT "%-10s %-46s %9s %-28s %-10s %s\n"

typedef struct {
    const char *name;
    void (*run)(void);
    bool by_default;
    bool named;
} Subject;

static GArray *subjects;
static GPtrArray *traces;
static char *program;
static const Subject *current;
static bool failed;

void bench_register(const char *subject, void (*run)(void), bool by_default)
{
    if (!subjects)
        subjects = g_array_new(FALSE, FALSE, sizeof(Subject));
    g_array_append_vals(subjects, &(Subject){subject, run, by_default, false}, 1);
}

const char *bench_orrery(void)
{
    return program;
}

const char *bench_source_path(const char *path)
{
    g_autofree char *full = g_build_filename(TEST_SOURCE_DIR, path, NULL);
    return g_intern_string(full);
}

const char *const *bench_traces(void)
{
    return (const char *const *)traces->pdata;
}

static bool succeeds(pid_t child, struct rusage *out_usage)
{
    int status = 0;
    return child > 0 && wait4(child, &status, 0, out_usage) == child && status == 0;
}

/* Its stderr goes to a file, to be shown only if it fails. */
static bool run_command(BenchWork *work)
{
    pid_t child = fork();
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        dup2(open("stderr.log", O_WRONLY | O_CLOEXEC | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
        execvp(work->argv[0], (char *const *)work->argv);
        perror(work->argv[0]);
        _exit(EXIT_FAILURE);
    }
    struct rusage usage = {0};
    bool done = succeeds(child, &usage);
    work->peak_bytes = MAX(work->peak_bytes, (int64_t)usage.ru_maxrss * 1024);
    return done;
}

static bool time_once(BenchWork *work)
{
    int64_t start_us = g_get_monotonic_time();
    if (!work->argv) {
        work->function(work->data);
    } else if (!run_command(work)) {
        g_autofree char *command = g_strjoinv(" ", (char **)work->argv);
        g_autofree char *log = NULL;
        g_file_get_contents("stderr.log", &log, NULL, NULL);
        (void)fprintf(stderr, "bench: failed: %s\n%s", command, log ? log : "");
        failed = true;
        return false;
    }
    double seconds = (double)MAX(g_get_monotonic_time() - start_us, 1) / G_USEC_PER_SEC;
    work->seconds = work->seconds > 0 ? MIN(work->seconds, seconds) : seconds;
    return true;
}

bool bench_race(BenchWork *work, BenchWork *baseline, int rounds)
{
    for (int round = 0; round < rounds; round++)
        if (!time_once(work) || (baseline && !time_once(baseline)))
            return false;
    return true;
}

bool bench_can_run(BenchWork work)
{
    return run_command(&work);
}

void bench_row(const char *work, double figure, const char *baseline, BenchGoal goal, double target)
{
    g_autofree char *shown = g_strdup_printf("%.*f", figure < 100 ? 2 : 0, figure);
    g_autofree char *bound = g_strdup_printf("%s %g", goal == BENCH_AT_MOST ? "<=" : ">=", target);
    bool met = goal == BENCH_AT_MOST ? figure <= target : figure >= target;
    const char *verdict = met ? "met" : "MISSED";
    printf(ROW_FORMAT, current->name, work, shown, baseline, goal ? bound : "",
           goal ? verdict : "");
}

void bench_skip(const char *work, const char *reason)
{
    printf(ROW_FORMAT, current->name, work, "-", reason, "", "skipped");
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

/* In a process of its own, since a command's peak memory starts from its parent's. */
static bool run_subject(const Subject *subject)
{
    g_autofree char *folder = g_dir_make_tmp("orrery-bench-XXXXXX", NULL);
    if (!folder)
        return false;
    pid_t child = fork();
    if (child == 0) {
        current = subject;
        if (chdir(folder) != 0)
            _exit(EXIT_FAILURE);
        subject->run();
        _exit(failed ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    bool done = succeeds(child, NULL);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return done;
}

static int by_name(const void *left, const void *right)
{
    return g_strcmp0(((const Subject *)left)->name, ((const Subject *)right)->name);
}

/* Marks the subject of that name, or notes the trace of that path. */
static bool take_argument(const char *word)
{
    g_autoptr(GString) names = g_string_new("");
    for (guint i = 0; i < subjects->len; i++) {
        Subject *subject = &g_array_index(subjects, Subject, i);
        if (g_strcmp0(subject->name, word) == 0) {
            subject->named = true;
            return true;
        }
        g_string_append_printf(names, " %s", subject->name);
    }
    if (!g_file_test(word, G_FILE_TEST_EXISTS)) {
        (void)fprintf(stderr, "Usage: run [SUBJECT...] [TRACE...]\nSubjects:%s\n", names->str);
        return false;
    }
    g_ptr_array_add(traces, g_canonicalize_filename(word, NULL));
    return true;
}

int main(int argc, char **argv)
{
    orr_cli_tune_heap();
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    g_autofree char *beside = g_build_filename(argv[0], "..", "..", "orrery", NULL);
    program = g_canonicalize_filename(beside, NULL);
    g_array_sort(subjects, by_name);
    traces = g_ptr_array_new();
    for (int i = 1; i < argc; i++)
        if (!take_argument(argv[i]))
            return 2;
    bool any_named = traces->len < (guint)argc - 1;
    g_ptr_array_add(traces, NULL);

    printf(ROW_FORMAT, "Subject", "Work", "Figure", "", "Target", "");
    bool done = true;
    for (guint i = 0; i < subjects->len; i++) {
        const Subject *subject = &g_array_index(subjects, Subject, i);
        if ((any_named ? subject->named : subject->by_default) && !run_subject(subject)) {
            (void)fprintf(stderr, "bench: the subject %s failed\n", subject->name);
            done = false;
        }
    }
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
