/* The test runner: gathers the registered tests into Check suites. */
#include "tests/support/test.h"

#include "tests/support/folder.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *suite;
    const TTest *test;
    int rounds;
} Registration;

static GArray *registrations;

void test_register(const char *suite, const TTest *test, int rounds)
{
    if (!registrations)
        registrations = g_array_new(FALSE, FALSE, sizeof(Registration));
    g_array_append_vals(registrations, &(Registration){suite, test, rounds}, 1);
}

static int by_suite_then_place(const void *left, const void *right)
{
    const Registration *a = left;
    const Registration *b = right;
    int order = strcmp(a->suite, b->suite);
    if (order == 0)
        order = strcmp(a->test->file, b->test->file);
    return order ? order : a->test->line - b->test->line;
}

int main(void)
{
    g_array_sort(registrations, by_suite_then_place);
    SRunner *runner = srunner_create(NULL);
    Suite *suite = NULL;
    for (guint i = 0; i < registrations->len; i++) {
        const Registration *entry = &g_array_index(registrations, Registration, i);
        if (i == 0 || strcmp(entry->suite, entry[-1].suite) != 0)
            srunner_add_suite(runner, suite = suite_create(entry->suite));
        TCase *tcase = tcase_create(entry->test->name);
        tcase_add_checked_fixture(tcase, test_folder_enter, test_folder_leave);
        tcase_set_timeout(tcase, 300); /* only to end a hang: no test is about speed */
        tcase_add_loop_test(tcase, entry->test, 0, entry->rounds);
        suite_add_tcase(suite, tcase);
    }

    test_folders_create();
    srunner_run_all(runner, CK_ENV);
    test_folders_remove();
    int ran = srunner_ntests_run(runner);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    if (ran == 0)
        (void)fputs("no test ran\n", stderr);
    return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
