/* For tests of readers: inline recordings, and what they load as. */
#pragma once

#include "sim/scenario/load.h"
#include "tests/support/test.h"

/* `text` with each ' made a ", so that JSON is legible in a C literal. */
static inline const char *test_json(const char *text)
{
    return test_keep(g_strdelimit(g_strdup(text), "'", '"'));
}

/* Loads a NULL-terminated list of paths, failing the test if that is refused. */
static inline OrrWorkload *test_load_all(const char *const *paths)
{
    g_autoptr(GError) error = NULL;
    OrrWorkload *workload = orr_load(paths, &(OrrLoadOptions){0}, &error);
    ck_assert_msg(workload, "%s", error ? error->message : "");
    return workload;
}

/* Why they are refused. */
static inline const char *test_refusal_all(const char *const *paths)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(OrrWorkload) workload = orr_load(paths, &(OrrLoadOptions){0}, &error);
    ck_assert_msg(!workload, "%s was not refused", paths[0]);
    return test_keep(g_strdup(error->message));
}

#define test_load(...) test_load_all((const char *const[]){__VA_ARGS__, NULL})
#define test_refusal(...) test_refusal_all((const char *const[]){__VA_ARGS__, NULL})

/* "kind:count" for each, with a space between. */
static inline const char *test_diagnostics(const OrrWorkload *workload)
{
    GString *text = g_string_new(NULL);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_DIAGNOSTIC); id++)
        g_string_append_printf(text, "%s%s:%" G_GINT64_FORMAT, id > 1 ? " " : "",
                               orr_workload_text(workload, orr_diagnostics(workload)[id].kind),
                               orr_diagnostics(workload)[id].count);
    return test_keep(g_string_free(text, FALSE));
}

#define assert_name(workload, name, text) ck_assert_str_eq(orr_workload_text(workload, name), text)
