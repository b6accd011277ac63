/* Exploring functions, each with one planted flaw. */
#include "sim/analysis/explore/trial.h"
#include "sim/api/orrery.h"
#include "tests/support/test.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum {
    SOUND,
    LEAKS,
    ABORTS,
    SEGFAULTS,
    RETRIES_FOR_EVER,
    FORGETS_TO_DESTROY,
    TRUSTS_THE_CLOCK,
    ALWAYS_FAILS,
} Flaw;

typedef struct {
    Flaw flaw;
    int sound_simulators; /* that come first */
    GString *findings;    /* "kind trial count;" for each */
    char *command;        /* of the last */
} Case;

static orr_status compute(orr_sim *sim, orr_buffer buffer, Flaw flaw)
{
    orr_binding binding = {.buffer = buffer, .access = ORR_WRITE};
    orr_command command = {.name = "k", .bindings = &binding, .binding_count = 1};
    orr_status status;
    while ((status = orr_dispatch(sim, (orr_stream){0}, &command, NULL)) == ORR_NOT_SUBMITTED &&
           flaw == RETRIES_FOR_EVER)
        g_usleep(1000);
    if (status == ORR_OK)
        status = orr_download(sim, &(orr_transfer){.buffer = buffer, .no_data = true}, 1);
    if (status == ORR_POISONED && flaw == ABORTS)
        abort();
    if (status == ORR_DISPATCH && flaw == SEGFAULTS)
        (void)raise(SIGSEGV);
    return status;
}

static int use_simulator(Flaw flaw)
{
    orr_sim *sim;
    orr_buffer first, second;
    orr_create(NULL, &sim);
    orr_status status = orr_alloc(sim, &(orr_buffer_info){.name = "first", .bytes = 8}, &first);
    if (status != ORR_OK && flaw == FORGETS_TO_DESTROY)
        _exit(1);
    if (status == ORR_OK) {
        status = orr_alloc(sim, &(orr_buffer_info){.name = "second", .bytes = 8}, &second);
        if (status == ORR_OK) {
            status = compute(sim, second, flaw);
            orr_free(sim, second);
        }
        if (status != ORR_OOM || flaw != LEAKS)
            orr_free(sim, first);
    }
    bool is_late = status == ORR_OK && flaw == TRUSTS_THE_CLOCK && orr_now(sim) != 0;
    orr_destroy(sim);
    return status != ORR_OK || is_late || flaw == ALWAYS_FAILS;
}

static int subject(void *data)
{
    const Case *test = data;
    for (int i = 0; i < test->sound_simulators; i++)
        if (use_simulator(SOUND))
            return 1;
    return use_simulator(test->flaw);
}

static void collect(const orr_finding *finding, void *data)
{
    Case *test = data;
    g_string_append_printf(test->findings, "%s %s %d;", finding->kind, finding->trial,
                           (int)finding->trial_count);
    test->command = (char *)test_keep(g_strdup(finding->command));
}

static const char *explore(Case *test, orr_explore_options options)
{
    test->findings = g_string_new(NULL);
    options.found = collect;
    orr_status status = orr_explore(subject, test, &options);
    ck_assert_int_eq(status, test->findings->len ? ORR_HAZARD : ORR_OK);
    return test_keep(g_string_free(test->findings, FALSE));
}

static const char *const expected[] = {
    [SOUND] = "",
    [LEAKS] = "leak alloc:2 2;",
    [ABORTS] = "crash transfer:1 2;",
    [SEGFAULTS] = "crash dispatch:1 2;",
    [RETRIES_FOR_EVER] = "hang submit:1+ 1;",
    [FORGETS_TO_DESTROY] = "leak alloc:1 2;",
    [TRUSTS_THE_CLOCK] = "failure seed:1 8;",
    [ALWAYS_FAILS] = "failure clean 1;",
};

TEST_LOOP(explore_function, finds_the_flaw_and_nothing_else, G_N_ELEMENTS(expected))
{
    int64_t timeout_ns = _i == RETRIES_FOR_EVER ? 1500000000 : 0;
    ck_assert_str_eq(explore(&(Case){.flaw = (Flaw)_i},
                             (orr_explore_options){.timeout_ns = timeout_ns, .jobs = 1 + _i % 4}),
                     expected[_i]);
}

TEST(explore_function, counts_each_simulator_s_calls_apart)
{
    ck_assert_str_eq(
        explore(&(Case){.flaw = LEAKS, .sound_simulators = 2}, (orr_explore_options){0}),
        "leak alloc:2@3 2;");
}

TEST(explore_function, tries_only_as_much_as_it_is_asked_to)
{
    ck_assert_str_eq(explore(&(Case){.flaw = LEAKS}, (orr_explore_options){.faults = 1}), "");
    ck_assert_str_eq(explore(&(Case){.flaw = ABORTS}, (orr_explore_options){.faults = -1}), "");
    ck_assert_str_eq(explore(&(Case){.flaw = TRUSTS_THE_CLOCK}, (orr_explore_options){.seeds = -1}),
                     "");
}

TEST(explore_function, a_finding_s_command_runs_its_trial_alone)
{
    Case test = {.flaw = LEAKS};
    explore(&test, (orr_explore_options){.name = "pair"});
    ck_assert(g_str_has_prefix(test.command, "ORRERY_ONLY=pair/alloc:2 "));

    g_setenv("ORRERY_ONLY", "pair/alloc:2", TRUE);
    ck_assert_str_eq(explore(&test, (orr_explore_options){.name = "pair"}), "leak alloc:2 1;");
    ck_assert_str_eq(explore(&test, (orr_explore_options){.name = "pai"}), "leak alloc:2 2;");
    ck_assert_str_eq(explore(&test, (orr_explore_options){.only = "alloc:1"}), "");
    /* No trial outlasts its exploration. */
    ck_assert_int_eq(subject(&test), 0);
}

static int do_nothing(void *data G_GNUC_UNUSED)
{
    return 0;
}

TEST(explore_function, refuses_what_it_cannot_explore)
{
    ck_assert_ptr_nonnull(freopen("err", "w", stderr));
    ck_assert_int_eq(orr_explore(NULL, NULL, NULL), ORR_INVALID);
    ck_assert_int_eq(orr_explore(do_nothing, NULL, NULL), ORR_INVALID);
    ck_assert_int_eq(orr_explore(subject, NULL, &(orr_explore_options){.name = "a b"}),
                     ORR_INVALID);
    ck_assert_int_eq(orr_explore(subject, NULL, &(orr_explore_options){.only = "x"}), ORR_INVALID);
    ck_assert_int_eq(fflush(stderr), 0);
    assert_contains(test_read("err"), "made no simulator");
    assert_contains(test_read("err"), "there is no trial 'x'");
}

TEST(explore_function, a_trial_has_one_name)
{
    static const char *const good[] = {"clean", "seed:7", "alloc:3", "submit:12+", "fence:1+@2"};
    static const char *const bad[] = {"",          "alloc",    "alloc:0", "alloc:-1", "alloc:1@0",
                                      "alloc:1@x", "allocs:1", "seed:0",  "seed:1+",  "alloc:1 "};
    OrrTrial trial;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        ck_assert_msg(orr_trial_parse(good[i], &trial, NULL), "%s", good[i]);
    ck_assert(trial.point == ORR_PROBE_FENCE && trial.call == 1 && trial.lasting &&
              trial.simulator == 1);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        ck_assert_msg(!orr_trial_parse(bad[i], &trial, NULL), "%s", bad[i]);
}

/* It always leaks 7 bytes, and 9 more if the third allocation fails. */
static int leak_nameless_buffers(void *data G_GNUC_UNUSED)
{
    orr_sim *sim;
    orr_buffer buffers[3];
    orr_create(NULL, &sim);
    orr_alloc(sim, &(orr_buffer_info){.bytes = 7}, &buffers[0]);
    if (orr_alloc(sim, &(orr_buffer_info){.bytes = 9}, &buffers[1]) == ORR_OK &&
        orr_alloc(sim, &(orr_buffer_info){.bytes = 1}, &buffers[2]) == ORR_OK) {
        orr_free(sim, buffers[1]);
        orr_free(sim, buffers[2]);
    }
    orr_destroy(sim);
    return 0;
}

TEST(explore_function, tells_nameless_buffers_apart_by_their_size)
{
    g_autoptr(GString) findings = g_string_new(NULL);
    Case test = {.findings = findings};
    orr_explore(leak_nameless_buffers, &test,
                &(orr_explore_options){.seeds = -1, .found = collect});
    ck_assert_str_eq(findings->str, "leak clean 5;leak alloc:3 2;");
}
