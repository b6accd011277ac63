/* The manual's programs and rules, against the product. */
#include "tests/support/test.h"

#include <string.h>

static const char *serve(const char *mode, const char *database)
{
    const char *const argv[] = {test_build_path("doc/examples/server"), mode, database, NULL};
    return test_expect_success(test_spawn(argv));
}

static int64_t figure(const char *database, const char *column)
{
    g_autofree char *query = g_strdup(test_read(test_source_path("doc/examples/server.sql")));
    *strrchr(query, ';') = '\0';
    return test_sql_int(database, test_keep(g_strdup_printf("SELECT %s FROM (%s)", column, query)));
}

TEST(plan_examples, the_first_plan_prints_its_sums)
{
    const char *const argv[] = {test_build_path("doc/examples/plan"), NULL};
    ck_assert_str_eq(test_expect_success(test_spawn(argv)), "21 42\n");
}

TEST(plan_examples, replay_serves_the_same_tokens_sooner)
{
    assert_contains(serve("replay", "on.db"), "24 served and 0 dropped");
    assert_contains(serve("eager", "off.db"), "24 served and 0 dropped");
    ck_assert_int_eq(figure("on.db", "requests"), 24);
    ck_assert_int_eq(figure("on.db", "tokens"), figure("off.db", "tokens"));
    ck_assert_int_gt(figure("on.db", "tokens_per_s"), figure("off.db", "tokens_per_s"));
    ck_assert_int_lt(figure("on.db", "mean_first_token_ns"),
                     figure("off.db", "mean_first_token_ns"));
    ck_assert_int_gt(figure("on.db", "replays"), 0);
    ck_assert_int_eq(figure("off.db", "replays"), 0);

    ck_assert_int_gt(test_sql_int("on.db", "SELECT count(*) FROM note WHERE text = 'deferred'"), 0);
    ck_assert_str_eq(test_sql("on.db", "SELECT DISTINCT s.name FROM attribution a JOIN scope s ON "
                                       "s.id = a.scope_id WHERE a.path = 'replayed'"),
                     "decode");
    ck_assert_int_eq(test_sql_int("on.db", "SELECT count(*) FROM diagnostic"), 0);
}

TEST(plan_examples, the_server_is_deterministic)
{
    serve("replay", "a.db");
    serve("replay", "b.db");
    ck_assert_str_eq(test_sql("a.db", "SELECT digest FROM run"),
                     test_sql("b.db", "SELECT digest FROM run"));
}

/* Adds "_" and the name of each test in a folder and those below it, in capitals. */
static void collect_test_names(const char *folder, GRegex *test, GString *names)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_str_has_suffix(entry, ".c")) {
            collect_test_names(path, test, names);
            continue;
        }
        for (g_regex_match(test, test_read(path), 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            g_string_append_printf(names, "_%s_", name);
        }
    }
    g_string_ascii_up(names);
}

TEST(plan_examples, every_rule_is_in_the_manual_and_has_a_test_that_names_it)
{
    static const int rules_in_group[] = {9, 10, 9, 14, 12, 12, 10,
                                         8, 11, 4, 10, 9,  12}; /* A to M */
    g_autoptr(GRegex) test =
        g_regex_new("^TEST(?:_LOOP)?\\(\\w+,\\s*(\\w+)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    collect_test_names(test_source_path("tests"), test, names);

    g_autofree char *manual = g_strconcat(test_read(test_source_path("doc/rules.md")),
                                          test_read(test_source_path("doc/plans.md")), NULL);
    g_autoptr(GRegex) rule =
        g_regex_new("^(?:\\||- )[*` ]*([A-Z]\\d+)\\b", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (g_regex_match(rule, manual, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *id = g_match_info_fetch(match, 1);
        ck_assert_msg(strstr(names->str, test_keep(g_strdup_printf("_%s_", id))),
                      "no test names rule %s", id);
        g_hash_table_add(listed, id);
    }
    for (size_t group = 0; group < G_N_ELEMENTS(rules_in_group); group++) {
        for (int number = 1; number <= rules_in_group[group]; number++) {
            const char *id = test_keep(g_strdup_printf("%c%d", 'A' + (int)group, number));
            ck_assert_msg(g_hash_table_contains(listed, id), "the manual lacks rule %s", id);
        }
    }
}
