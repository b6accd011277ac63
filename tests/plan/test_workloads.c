/* Plans in workload files. The manual's examples are run with those of the other ops. */
#include "tests/script/script_test.h"

#define PAIR "'type': 'u8', 'shape': [2]"

/* The plan "p" doubles its input x into y, and gives out both. */
static const char *on_plan(const char *lines)
{
    static const char start[] =
        "{'op': 'operation', 'operation': 'add', 'ports': [{" PAIR
        ", 'access': 'read', 'may_alias': true}, {" PAIR
        ", 'access': 'read', 'may_alias': true}, {" PAIR ", 'access': 'write'}]}\n"
        "{'op': 'engine_create', 'providers': [{'id': 'add_u8', 'operation': 'add'}]}\n"
        "{'op': 'plan_create', 'plan': 'p', 'outputs': ['x', 'y'],"
        " 'values': [{'name': 'x', 'role': 'input', " PAIR "}, {'name': 'y', " PAIR "}],"
        " 'nodes': [{'id': 'n', 'operation': 'add', 'values': ['x', 'x', 'y']}]}\n";
    return run_text(json(test_keep(g_strconcat(start, lines, NULL))), true, NULL);
}

TEST(plan_workloads, a_borrowed_input_outlives_its_line)
{
    ck_assert_str_eq(on_plan("{'op': 'job_submit', 'job': 'j', 'plan': 'p', 'borrow': true, "
                             "'inputs': [{'data': [1, 2]}]}\n"
                             "{'op': 'job_take', 'job': 'j', 'buffer': 'b', 'expect': 'borrowed'}\n"
                             "{'op': 'job_read', 'job': 'j', 'expect_data': [1, 2]}\n"
                             "{'op': 'job_read', 'job': 'j', 'index': 1, 'expect_data': [2, 4]}\n"),
                     "ok");
}

TEST(plan_workloads, a_name_that_is_given_again_releases_the_older_job)
{
    ck_assert_str_eq(
        on_plan("{'op': 'job_submit', 'job': 'j', 'plan': 'p', 'inputs': [{}]}\n"
                "{'op': 'job_submit', 'job': 'j', 'plan': 'p', 'inputs': [{'data': [4, 5]}]}\n"
                "{'op': 'job_wait', 'job': 'j'}\n"
                "{'op': 'engine_describe', 'expect_unfinished_jobs': 0}\n"
                "{'op': 'job_read', 'job': 'j', 'index': 1, 'expect_data': [8, 10]}\n"
                "{'op': 'job_release', 'job': 'j'}\n"
                "{'op': 'job_wait', 'job': 'j', 'expect': 'freed'}\n"
                "{'op': 'job_wait', 'job': 'never', 'expect': 'freed'}\n"),
        "ok");
}

TEST(plan_workloads, engines_are_replaced_and_destroyed)
{
    ck_assert_str_eq(
        on_plan("{'op': 'engine_replace'}\n"
                "{'op': 'engine_control', 'action': 'clear_cache'}\n"
                "{'op': 'engine_describe', 'expect_epoch': 2}\n"
                "{'op': 'request_admit', 'request': 'r', 'plan': 'p', 'expect': 'stale'}\n"),
        "ok");
    assert_contains(on_plan("{'op': 'engine_destroy'}\n{'op': 'plan_release', 'plan': 'p'}\n"),
                    "there is no engine for that plan");
    assert_contains(run("{'op': 'job_wait', 'job': 'j', 'expect': 'freed'}"), "engine_create");
}

TEST(plan_workloads, mistakes_name_their_line_and_place)
{
    const char *result =
        on_plan("{'op': 'plan_create', 'plan': 'q', 'values': [{'name': 'x', 'role': 'input', "
                "'type': 'u8', 'shape': [5]}],"
                " 'nodes': [{'id': 'n', 'operation': 'add', 'values': ['x', 'x', 'x']}]}");
    assert_contains(result, "check: w: line 4");
    assert_contains(result, "node 'n': port 0: 'x' is u8[5]");
    assert_contains(on_plan("{'op': 'plan_create', 'plan': 'q', 'nodes': [], 'values': [{'name': "
                            "'w', 'role': 'weight', " PAIR ", 'data': [1]}]}"),
                    "\"data\" has 1 bytes, but u8[2] takes 2");
    assert_contains(
        on_plan("{'op': 'job_submit', 'job': 'j', 'plan': 'p', 'inputs': [{'data': []}]}"),
        "\"data\" is empty");
    assert_contains(
        on_plan("{'op': 'job_submit', 'job': 'j', 'plan': 'p', 'inputs': [{'data': [1]}]}"),
        "must be u8[2]");
    assert_contains(
        on_plan("{'op': 'engine_replace', 'providers': [{'id': 'a', 'operation': 'ad'}]}"),
        "did you mean 'add'");
    assert_contains(
        on_plan("{'op': 'operation', 'operation': 'o', 'ports': [{'shape': [1, 0, 2]}]}"),
        "each above 0");
}

TEST(plan_workloads, real_bytes_count_towards_the_limit)
{
    assert_contains(
        run("{'op': 'operation', 'operation': 'o', 'ports': [{'type': 'u8', 'shape': [1e13], "
            "'access': 'write'}]}\n"
            "{'op': 'engine_create', 'providers': [{'id': 'scratch', 'operation': 'o'}]}\n"
            "{'op': 'plan_create', 'plan': 'p', 'values': [{'name': 'y', 'type': 'u8', 'shape': "
            "[1e13]}],"
            " 'nodes': [{'id': 'n', 'operation': 'o', 'values': ['y']}]}\n"
            "{'op': 'job_submit', 'job': 'j', 'plan': 'p'}\n"),
        "past the limit");
}
