/* Recordings whose times or launches cannot be true, and sound ones that look like them. */
#include "tests/load/trace.h"

#define FINDINGS "select coalesce(group_concat(kind || ':' || count, ' '), '') from diagnostic"

#define DAY_US 86400e6

/* Three launches, whose kernels run from 8 to 58 us. */
static Trace sound_trace(void)
{
    Trace trace = {.origin_us = 2 * DAY_US};
    for (int at = 0; at < 60; at += 20)
        trace_launch(&trace, at, 0);
    return trace;
}

TEST_LOOP(damage, work_from_another_clock_decides_nothing, 4)
{
    static const double offsets_us[] = {-DAY_US, DAY_US, -5e6, 5e6};
    Trace trace = sound_trace();
    for (int at = 22; at < 27; at++) { /* more of it than of the sound work */
        trace_call(&trace, "cudaLaunchKernel", at * 4, 0);
        trace_kernel(&trace, offsets_us[_i] + at * 20, 10, trace.correlation);
    }
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, "wild_time:5");
    assert_sql("select count(*), count(recorded_start_ns), min(start_ns), max(end_ns) from command",
               "8|3|8000|58000");
}

TEST(damage, host_events_from_another_clock_decide_nothing)
{
    Trace trace = sound_trace();
    trace_event(&trace, "cpu_op", "early", -DAY_US, 5, "");
    trace_call(&trace, "cudaEventQuery", DAY_US, 0);
    trace_event(&trace, "cpu_op", "endless", 10, DAY_US / 2, "");
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, "wild_time:3");
    assert_sql("select name, start_ns, duration_ns from scope", "endless|10000|0");
    assert_sql("select count(*), count(operator) from host_call", "3|0");
}

TEST(damage, a_device_whose_whole_clock_is_ahead_keeps_its_durations)
{
    Trace trace = {0};
    for (int at = 0; at < 60; at += 20) {
        trace_call(&trace, "cudaLaunchKernel", at, 0);
        trace_kernel(&trace, DAY_US + at, 10, trace.correlation);
    }
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, "wild_time:3");
    assert_sql("select sum(duration_ns), max(end_ns) from command", "30000|50000");
}

TEST(damage, long_queues_and_long_pauses_are_sound)
{
    Trace trace = sound_trace();
    trace.origin_us += DAY_US;
    for (int i = 0; i < 3; i++) {
        trace_call(&trace, "cudaLaunchKernel", i * 10, 0);
        trace_kernel(&trace, 8 + i * 20e6, 20e6, trace.correlation);
    }
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, "");
}

TEST_LOOP(damage, a_kernel_cannot_outlast_what_waited_for_it, 5)
{
    static const struct {
        double us;
        bool followed, synchronized;
        const char *findings;
    } cases[] = {
        {5000, true, true, "impossible_duration:1"},
        {2e6, true, false, "impossible_duration:1"},
        {2e6, false, true, "impossible_duration:1"},
        {5000, true, false, "stream_overlap:1"}, /* two streams may share a number */
        {5000, false, true, ""},                 /* clocks drift */
    };
    Trace trace = sound_trace();
    trace_call(&trace, "cudaLaunchKernel", 60, 0);
    trace_kernel(&trace, 68, cases[_i].us, trace.correlation);
    if (cases[_i].followed)
        trace_launch(&trace, 80, 0);
    if (cases[_i].synchronized)
        trace_call(&trace, "cudaDeviceSynchronize", 100, 0);
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, cases[_i].findings);
    assert_sql("select device_span_ns < 100000 from run", _i < 3 ? "1" : "0");
}

TEST(damage, a_launch_has_lost_its_kernel_once_that_must_have_run)
{
    Trace trace = sound_trace();
    trace_call(&trace, "cudaLaunchKernel", 30, 0);
    trace_call(&trace, "cudaLaunchKernel", 70, 0);
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, "lost_kernel:1");
    trace_call(&trace, "cudaDeviceSynchronize", 80, 0);
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, "lost_kernel:2");
}

TEST(damage, captured_and_nested_launches_have_lost_nothing)
{
    Trace trace = sound_trace();
    trace_call(&trace, "cudaStreamBeginCapture", 100, 0);
    trace_call(&trace, "cudaLaunchKernel", 110, 0);
    trace_call(&trace, "cudaStreamEndCapture", 120, 0);
    trace_event(&trace, "cuda_runtime", "cudaLaunchKernel", 129, 6, "'correlation': 90");
    trace_launch(&trace, 130, 0);
    trace_launch(&trace, 150, 0);
    trace_event(&trace, "cuda_driver", "cuLaunchKernel", 151, 2, "'correlation': 91");
    trace_launch(&trace, 170, 0);
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, "");
}

TEST(damage, kernels_that_share_a_correlation_go_to_their_own_launches)
{
    Trace trace = {0};
    for (int at = 0; at < 60; at += 20) {
        trace_call(&trace, "hipLaunchKernel", at, 0);
        trace_kernel(&trace, at + 8, 10, 1);
    }
    trace_replay(&trace, NULL);
    assert_sql(FINDINGS, "shared_correlation:2");
    assert_sql("select call_id, segment_id from command", "1|null;2|null;3|null");
}
