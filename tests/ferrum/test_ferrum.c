/* ferrum's traces. The inline ones are synthetic. */
#include "tests/support/recording.h"

#define LINE(phase, submission, ts, shape, intervals, attributes)                                  \
    "{'schema_version':1,'ts_unix_nanos':" #ts ",'phase':'vnext.device_" phase "','shape':{" shape \
    "},'backend_detail':{'device_intervals':" intervals "},'attributes':{"                         \
    "'physical_submission_fingerprint':'" submission "','device_id':'device.cuda.2'" attributes    \
    "}}\n"
#define INTERVAL(kind, start) "[{'kind':'" kind "','start_offset_ns':" #start "}]"

#define UPLOAD(submission, ts)                                                                     \
    LINE("native_work", submission, ts,                                                            \
         "'command_index':0,'device_elapsed_ns':10,'node_index':null", INTERVAL("transfer", 5),    \
         ",'native_op_id':'host upload','command_phase':'dynamicbinding'")
#define COVERED(submission, ts, index)                                                             \
    LINE("native_work", submission, ts,                                                            \
         "'command_index':" #index ",'device_elapsed_ns':null,'token_count':12", "null",           \
         ",'native_op_id':'attention','node_id':'layer." #index "','execution_path':'replayed'")
#define SPAN(submission, ts)                                                                       \
    LINE("execution_span", submission, ts,                                                         \
         "'start_command_index':1,'end_command_index':3,'device_elapsed_ns':80",                   \
         INTERVAL("compute", 20), ",'execution_path':'replayed'")

static const char trace[] =
    "{'schema_version':1,'ts_unix_nanos':1,'phase':'vnext.frame_started'}\n" UPLOAD("second", 5000)
        UPLOAD("first", 1000) COVERED("first", 1000, 1) COVERED("second", 5000, 1)
            COVERED("first", 1000, 2) SPAN("first", 1000) SPAN("second", 5000)
                COVERED("second", 5000, 2);

TEST(ferrum, mixed_lines_become_submissions_that_end_when_they_were_written)
{
    g_autoptr(OrrWorkload) workload = test_load(test_write("t.jsonl", test_json(trace)));
    ck_assert_str_eq(test_diagnostics(workload), "approximate_host_times:2");
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_FENCE), 2);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_COMMAND), 4);
    ck_assert_int_eq(orr_devices(workload)[1].ordinal, 2);

    const OrrCommand *upload = &orr_commands(workload)[1];
    const OrrCommand *segment = upload + 1;
    ck_assert_int_eq(upload->kind, ORR_COMMAND_UPLOAD);
    ck_assert_int_eq(upload->recorded.start_ns, 905);
    ck_assert_int_eq(segment->kind, ORR_COMMAND_SEGMENT);
    ck_assert_int_eq(segment->recorded.start_ns, 920);
    ck_assert_int_eq(segment->recorded.end_ns, 1000);
    ck_assert_uint_eq(orr_segments(workload)[1].fingerprint, orr_segments(workload)[2].fingerprint);
}

TEST(ferrum, a_span_has_the_time_and_what_it_covers_has_none)
{
    g_autoptr(OrrWorkload) workload = test_load(test_write("t.jsonl", test_json(trace)));
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_ATTRIBUTION), 8);
    const OrrAttribution *rows = (void *)workload->tables[ORR_TABLE_ATTRIBUTION]->data;
    assert_name(workload, rows[1].phase, "dynamic_binding");
    ck_assert_int_eq(rows[1].node, ORR_NULL32);
    ck_assert(!rows[2].logical && rows[2].elapsed_ns == 80);
    ck_assert(rows[3].logical && rows[3].elapsed_ns == ORR_NULL && rows[3].tokens == 12);
    assert_name(workload, rows[4].node_name, "layer.2");
    ck_assert_uint_eq(rows[4].segment, orr_commands(workload)[rows[2].command].segment);
}

TEST(ferrum, the_lines_may_be_one_list)
{
    g_autoptr(OrrWorkload) workload =
        test_load(test_write("t.json", test_json("[" UPLOAD("a", 100) "," UPLOAD("b", 200) "]")));
    ck_assert_str_eq(test_diagnostics(workload), "approximate_host_times:2");
}

TEST(ferrum, counts_lines_that_are_cut_unusable_or_untimed)
{
    g_autoptr(OrrWorkload) workload =
        test_load(test_write("t.jsonl", test_json(UPLOAD("a", 100) COVERED("a", 100, 1)
                                                      UPLOAD("a", null) "{'schema_v")));
    ck_assert(workload->source.partial);
    ck_assert_str_eq(test_diagnostics(workload),
                     "bad_line:1 cut_short:1 untimed_command:1 approximate_host_times:1");
}

TEST(ferrum, refuses_a_newer_schema_and_a_trace_with_no_work)
{
    const char *newer = "{'schema_version':2,'ts_unix_nanos':1,'phase':'vnext.device_native_work'}";
    assert_contains(test_refusal(test_write("t.jsonl", test_json(newer))), "schema_version 1");
    assert_contains(test_refusal(test_write("u.jsonl", test_json("{'ts_unix_nanos':1}"))),
                    "no device work");
}

TEST(ferrum, reads_a_real_trace_whole)
{
    const char *path = test_shared_path("recordings/ferrum/rtx4090_serving.jsonl.gz");
    if (!path)
        return;
    g_autoptr(OrrWorkload) workload = test_load(path);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_BATCH), 110);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_SEGMENT), 405);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_ATTRIBUTION), 18450 + 405);
}
