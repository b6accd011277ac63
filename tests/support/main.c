/* The test runner: a worker on each core takes the next test that nobody has started, and has Check
 * run it. One closing line, in Check's form, sums up all of them. */
#include "tests/support/test.h"

#include "tests/support/folder.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* One round of one test. */
typedef struct {
    const char *suite;
    const TTest *test;
    int round;
} Job;

/* In memory that the workers share. */
typedef struct {
    atomic_uint next_job;
    atomic_int passes, failures, errors;
} Tally;

static GArray *jobs;

void test_register(const char *suite, const TTest *test, int rounds)
{
    if (!jobs)
        jobs = g_array_new(FALSE, FALSE, sizeof(Job));
    for (int round = 0; round < rounds; round++)
        g_array_append_vals(jobs, &(Job){suite, test, round}, 1);
}

static void report(const Job *job, TestResult *result, Tally *tally)
{
    int type = tr_rtype(result);
    atomic_fetch_add(type == CK_PASS      ? &tally->passes
                     : type == CK_FAILURE ? &tally->failures
                                          : &tally->errors,
                     1);
    if (type == CK_PASS && g_strcmp0(g_getenv("CK_VERBOSITY"), "verbose") != 0)
        return;
    const char *verdict = type == CK_PASS ? "P" : type == CK_FAILURE ? "F" : "E";
    /* Flushed whole, so that another worker's text does not break into it. */
    printf("%s:%d:%s:%s:%s:%d: %s\n", tr_lfile(result), tr_lno(result), verdict, job->suite,
           job->test->name, job->round, tr_msg(result));
    (void)fflush(stdout);
}

/* Check runs nothing if CK_RUN_SUITE or CK_RUN_CASE names another test. */
static void run_job(const Job *job, Tally *tally)
{
    TCase *tcase = tcase_create(job->test->name);
    tcase_add_checked_fixture(tcase, test_folder_enter, test_folder_leave);
    tcase_set_timeout(tcase, 300); /* only to end a hang: no test is about speed */
    tcase_add_loop_test(tcase, job->test, job->round, job->round + 1);
    Suite *suite = suite_create(job->suite);
    suite_add_tcase(suite, tcase);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_SILENT);
    TestResult **results = srunner_results(runner);
    for (int i = 0; i < srunner_ntests_run(runner); i++)
        report(job, results[i], tally);
    free(results);
    srunner_free(runner);
}

static void work(Tally *tally)
{
    for (guint next; (next = atomic_fetch_add(&tally->next_job, 1)) < jobs->len;)
        run_job(&g_array_index(jobs, Job, next), tally);
}

static void work_on_all_cores(Tally *tally)
{
    for (guint core = 0; core < g_get_num_processors(); core++) {
        if (fork() == 0) {
            work(tally);
            exit(EXIT_SUCCESS);
        }
    }
    for (int status; wait(&status) > 0;) {
        if (status != 0) {
            printf("a worker ended early, with wait status %d\n", status);
            tally->errors++;
        }
    }
}

int main(void)
{
    static char output_buffer[1 << 16]; /* longer than any message of Check */
    (void)setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    Tally *tally =
        mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tally == MAP_FAILED)
        g_error("cannot share memory with the workers");

    test_folders_create();
    if (g_strcmp0(g_getenv("CK_FORK"), "no") == 0) /* a debugger follows one process */
        work(tally);
    else
        work_on_all_cores(tally);
    test_folders_remove();

    int checks = tally->passes + tally->failures + tally->errors;
    if (checks == 0)
        puts("no test ran: check the spelling of CK_RUN_SUITE and CK_RUN_CASE");
    printf("%d%%: Checks: %d, Failures: %d, Errors: %d\n", 100 * tally->passes / MAX(checks, 1),
           checks, tally->failures, tally->errors);
    return checks > 0 && tally->passes == checks ? EXIT_SUCCESS : EXIT_FAILURE;
}
