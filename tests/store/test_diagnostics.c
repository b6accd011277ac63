/* The kinds of diagnostic: their table, the manual's list and the view's severities agree. */
#include "model/rows/diagnostic.h"
#include "tests/support/test.h"

TEST(diagnostics, the_manual_lists_each_kind_once_with_its_severity)
{
    g_auto(GStrv) lines = g_strsplit(test_read(test_source_path("doc/schema.md")), "\n", -1);
    char **line = lines;
    while (*line && !g_str_has_prefix(*line, "| Severity | Kinds |"))
        line++;
    ck_assert_ptr_nonnull(*line);

    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (line += 2; **line == '|'; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "|", -1);
        g_auto(GStrv) severity = g_strsplit(cells[1], "`", -1);
        g_auto(GStrv) kinds = g_strsplit(cells[2], "`", -1);
        for (guint i = 1; i < g_strv_length(kinds); i += 2) {
            const char *known = orr_severity_words[orr_diagnostic_severity(kinds[i])];
            ck_assert_msg(g_str_equal(known, severity[1]), "%s is '%s'", kinds[i], known);
            ck_assert_msg(g_hash_table_add(listed, g_strdup(kinds[i])), "%s twice", kinds[i]);
        }
    }
    for (int kind = 0; kind < ORR_DIAGNOSTIC_KINDS; kind++)
        ck_assert_msg(g_hash_table_remove(listed, orr_diagnostic_word(kind)),
                      "%s is not in doc/schema.md", orr_diagnostic_word(kind));
}

TEST(diagnostics, the_errors_are_the_hazards_that_a_simulator_counts)
{
    for (int kind = 0; kind < ORR_DIAGNOSTIC_KINDS; kind++)
        ck_assert_int_eq(orr_diagnostic_severity(orr_diagnostic_word(kind)) == ORR_SEVERITY_ERROR,
                         kind < ORR_HAZARD_KINDS);
}

TEST(diagnostics, a_users_own_kind_has_no_severity)
{
    test_write("run.jsonl", "{\"op\": \"diagnose\", \"kind\": \"odd\", \"message\": \"hm\"}\n"
                            "{\"op\": \"alloc\", \"buffer\": \"a\", \"bytes\": 8}\n"
                            "{\"op\": \"dispatch\", \"kernel\": \"k\", \"ns\": 10}\n");
    ORRERY_OK("replay", "run.jsonl", "--pinned", "-o", "run.db");
    ck_assert_str_eq(test_sql("run.db", "select kind, severity from diagnostic order by id"),
                     "odd|null;leak|error;nothing_pageable|note");
}
