/* Scopes as profilers really write them: overlapping, crossing, and beside their calls. */
#include "tests/load/trace.h"

#define PARENTS "select s.name, p.name from scope s left join scope p on p.id = s.parent_id "

TEST(scopes, a_neighbour_that_begins_early_is_no_child_but_a_child_may_end_late)
{
    Trace trace = {0};
    trace_event(&trace, "cpu_op", "a", 0, 21, "");
    trace_event(&trace, "cpu_op", "late", 15, 6.5, "");
    trace_event(&trace, "cpu_op", "b", 20, 21, "");
    trace_event(&trace, "cpu_op", "brief", 40.75, 0.75, "");
    trace_launch(&trace, 30, 0);
    trace_replay(&trace, "--scale=op:a=2");
    assert_sql(PARENTS "order by s.id", "a|null;late|a;b|null;brief|null");
    assert_sql("select operator, duration_ns from command", "b|10000");
}

TEST(scopes, frames_that_cross_steps_and_operators_take_nothing_from_them)
{
    Trace trace = {0};
    for (int at = 0; at < 300; at += 100) {
        trace_event(&trace, "python_function", "step", at, 9, "");
        trace_event(&trace, "user_annotation", "ProfilerStep#1", at + 5, 99, "");
        trace_event(&trace, "python_function", "forward", at + 15, 60, "");
        trace_event(&trace, "cpu_op", "mm", at + 20, 20, "");
        trace_event(&trace, "python_function", "hook", at + 22, 30, "");
        trace_launch(&trace, at + 25, 0);
    }
    trace_replay(&trace, "--python-frames");
    assert_sql(PARENTS "group by 1, 2",
               "ProfilerStep#1|null;forward|ProfilerStep#1;hook|forward;mm|forward;step|null");
    assert_sql("select step, operator from command", "0|mm;1|mm;2|mm");
}

TEST(scopes, overlapping_ranges_are_each_a_step_and_the_latest_gets_the_work)
{
    Trace trace = {0};
    for (int at = 0; at < 300; at += 100) {
        trace_event(&trace, "user_annotation", "request", at, 150, "");
        trace_launch(&trace, at + 20, 0);
    }
    trace_event(&trace, "user_annotation", "request", 210, 30, ""); /* inside the last */
    trace_event(&trace, "user_annotation", "request", 400, -1, ""); /* never ended */
    trace_replay(&trace, "--step=request");
    assert_sql("select step from command", "0;1;2");
    assert_sql("select count(*) from step", "3");
    assert_sql("select count(parent_id) from scope", "1");
}

TEST(scopes, an_external_id_mends_a_near_miss_but_yields_to_containment)
{
    Trace trace = {0};
    trace_event(&trace, "cpu_op", "linear", 0, 50, "'External id': 1");
    trace_event(&trace, "cpu_op", "addmm", 10, 10, "'External id': 2");
    trace_launch(&trace, 9.5, 2);
    trace_launch(&trace, 22, 2);
    trace_event(&trace, "cpu_op", "relu", 100, 10, "'External id': 3");
    trace_launch(&trace, 110.5, 3);
    trace_launch(&trace, 200, 3);
    trace_replay(&trace, "--scale=op:addmm=0.5");
    assert_sql("select operator, duration_ns from command",
               "addmm|5000;linear|10000;relu|10000;null|10000");
}

TEST(scopes, external_ids_that_mostly_name_distant_operators_are_not_believed)
{
    Trace trace = {0};
    trace_event(&trace, "cpu_op", "mm", 0, 10, "'External id': 1");
    for (int at = 12; at < 300; at += 100)
        trace_launch(&trace, at, 1);
    trace_replay(&trace, NULL);
    assert_sql("select count(*), count(operator) from command", "3|0");
}

TEST(scopes, calls_under_another_thread_id_join_their_operators)
{
    Trace trace = {.tid = 40};
    trace_event(&trace, "cpu_op", "mm", 0, 100, "'External id': 7");
    trace.tid = -1234;
    trace_launch(&trace, 10, 7);
    trace_launch(&trace, 90, 0);
    trace_replay(&trace, "--scale=scope:mm=0.5");
    assert_sql("select thread, operator, start_ns from host_call", "40|mm|5000;40|mm|45000");
}

TEST(scopes, a_helper_thread_keeps_its_calls_and_its_operator_gets_the_work)
{
    Trace trace = {.tid = 40};
    trace_event(&trace, "cpu_op", "mm", 0, 100, "'External id': 7");
    trace_launch(&trace, 10, 7);
    trace.tid = 41;
    trace_launch(&trace, 50, 7);
    trace_replay(&trace, "--scale=op:mm=0.5");
    assert_sql("select thread, operator from host_call", "40|mm;41|mm");
    assert_sql("select duration_ns from command", "5000;5000");
}
