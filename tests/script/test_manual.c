/* The manual's pages on workload files against the table of ops. */
#include "sim/script/reader.h"
#include "tests/script/script_test.h"

static const char *manual(void)
{
    const char *plans = test_source_path("doc/workloads-plans.md");
    return test_keep(g_strconcat(test_read(test_source_path("doc/workloads.md")), "\n",
                                 g_file_test(plans, G_FILE_TEST_EXISTS) ? test_read(plans) : NULL,
                                 NULL));
}

static const char *quoted(const char *name)
{
    return test_keep(g_strdup_printf("`%s`", name));
}

/* The first group of each match. */
static GPtrArray *matches(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    return found;
}

/* The second cell of the row that starts with `head`, with its groups of fields written out. */
static const char *fields_cell(const char *text, const char *head)
{
    const char *start = test_keep(g_strdup_printf("\n|%s|", head)), *row = strstr(text, start);
    ck_assert_msg(row, "the manual has no row for %s", head);
    row += strlen(start);
    GString *cell = g_string_new_len(row, (gssize)strcspn(row, "|"));
    g_autoptr(GPtrArray) groups = matches("(\\*[a-z_]+\\*)", cell->str);
    for (guint i = 0; i < groups->len; i++)
        g_string_append(cell, fields_cell(text, groups->pdata[i]));
    return test_keep(g_string_free(cell, FALSE));
}

/* Each field is in `cell` and each of its words in `text`. Adds the fields' names to `names`. */
static void check_fields(const OrrField *field, const char *op, const char *cell, const char *text,
                         GHashTable *names)
{
    for (; field && field->name; field++) {
        ck_assert_msg(strstr(cell, quoted(field->name)), "%s lacks %s", op, field->name);
        g_hash_table_add(names, (char *)field->name);
        for (const char *const *word = field->words; word && *word; word++)
            ck_assert_msg(strstr(text, quoted(*word)), "%s's word %s is missing", op, *word);
        check_fields(field->fields, op, cell, text, names);
    }
}

TEST(script_manual, lists_exactly_the_fields_of_every_op)
{
    const char *text = manual();
    for (const OrrScriptOp *const *subject = orr_script_subjects; *subject; subject++) {
        for (const OrrScriptOp *op = *subject; op->name; op++) {
            const char *cell = fields_cell(text, quoted(op->name));
            g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
            for (size_t i = 0; i < ORR_OP_TABLES; i++)
                check_fields(op->fields[i], op->name, cell, text, names);
            g_autoptr(GPtrArray) listed = matches("`(\\w+)`", cell);
            for (guint i = 0; i < listed->len; i++)
                ck_assert_msg(g_hash_table_contains(names, listed->pdata[i]), "%s has no field %s",
                              op->name, (char *)listed->pdata[i]);
        }
    }
    for (orr_status status = ORR_OK; orr_status_name(status); status++)
        ck_assert_msg(strstr(text, quoted(orr_status_name(status))), "status %d", status);
}

TEST(script_manual, lists_no_op_that_does_not_exist)
{
    const char *text = test_read(test_source_path("doc/workloads.md"));
    const char *start = strstr(text, "## Every op"), *end = strstr(start, "### Groups");
    g_autofree char *tables = g_strndup(start, (size_t)(end - start));
    g_autoptr(GPtrArray) ops = matches("^\\|`(\\w+)`\\|", tables);
    ck_assert_uint_gt(ops->len, 50);
    for (guint i = 0; i < ops->len; i++) {
        g_autofree char *line = g_strdup_printf("{'op': '%s'}", (char *)ops->pdata[i]);
        ck_assert_msg(!strstr(run(line), "there is no op"), "%s", line);
    }
}

TEST(script_manual, has_examples_that_run_without_a_hazard)
{
    g_autoptr(GPtrArray) examples = matches("^```jsonl\n([^`]*)```", manual());
    ck_assert_uint_ge(examples->len, 4);
    for (guint i = 0; i < examples->len; i++)
        ck_assert_str_eq(run_text(examples->pdata[i], true, NULL), "ok");
}

/* A second one could never be reached. */
TEST(script_manual, no_name_stands_twice_in_the_table)
{
    g_autoptr(GHashTable) ops = g_hash_table_new(g_str_hash, g_str_equal);
    for (const OrrScriptOp *const *subject = orr_script_subjects; *subject; subject++) {
        for (const OrrScriptOp *op = *subject; op->name; op++) {
            ck_assert_msg(g_hash_table_add(ops, (char *)op->name), "%s", op->name);
            g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
            for (size_t i = 0; i <= ORR_OP_TABLES; i++)
                for (const OrrField *field = i ? op->fields[i - 1] : orr_line_fields;
                     field && field->name; field++)
                    ck_assert_msg(g_hash_table_add(names, (char *)field->name), "%s of %s",
                                  field->name, op->name);
        }
    }
}
