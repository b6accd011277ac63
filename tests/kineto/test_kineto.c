/* The PyTorch profiler's traces, in each dialect and in each state of repair. All are synthetic. */
#include "tests/support/recording.h"

#define HOST "'ph': 'X', 'pid': 90, 'tid': 91, "
#define GPU "'ph': 'X', 'pid': 1, 'tid': 7, "
#define CALL(name, ts, id)                                                                         \
    "{" HOST "'cat': 'cuda_runtime', 'name': '" name "', 'ts': " #ts ", 'dur': 5, "                \
    "'args': {'correlation': " #id "}},\n"
#define KERNEL(ts, dur, id)                                                                        \
    "{" GPU "'cat': 'kernel', 'name': 'k', 'ts': " #ts ", 'dur': " #dur ", "                       \
    "'args': {'correlation': " #id "}}"
#define LAUNCHED CALL("cudaLaunchKernel", 5000000, 1) KERNEL(5000010, 10, 1)
#define MEMORY(ts, args)                                                                           \
    "{'ph': 'i', 'name': '[memory]', 'pid': 90, 'tid': 91, 'ts': " #ts ", 'args': {" args "}},\n"

static const char modern[] =
    "{'deviceProperties': [{'id': 0, 'name': 'idle'}, {'id': 1, 'name': 'G', 'totalGlobalMem': "
    "64}],"
    " 'traceEvents': [\n"
    "{" HOST "'cat': 'cpu_op', 'name': 'aten::mm', 'ts': 1712195495505000.001, 'dur': 30.5,"
    " 'args': {'Input Dims': [[2, 3], []], 'Input type': ['float', '']}},\n" CALL(
        "cudaLaunchKernel", 1712195495505001,
        11) "{'ph': 's', 'id': 11, 'cat': 'ac2g', 'name': 'ac2g', 'pid': 90, 'tid': 91, 'ts': 1},\n"
            "{" GPU
            "'cat': 'kernel', 'name': 'gemm', 'ts': 1712195495505010.123, 'dur': 0.002, 'args':"
            " {'device': 1, 'stream': 7, 'correlation': 11, 'grid': [4, 2, 1], 'block': [32, 1, 1],"
            " 'shared memory': 16, 'registers per thread': 40}},\n" CALL(
                "cudaMemcpyAsync", 1712195495505040,
                12) "{" GPU "'cat': 'gpu_memcpy', 'name': 'Memcpy DtoH (Device -> Pageable)',"
                    " 'ts': 1712195495505041, 'dur': 2, 'args': {'correlation': 12, 'bytes': 4}},\n"
                    "{" GPU "'cat': 'gpu_user_annotation', 'name': 'padded', 'ts': 1, 'dur': 9},\n"
                    "{'name': 'thread_name', 'ph': 'M', 'pid': 90, 'tid': 91, 'args': {'name': "
                    "'main'}}\n"
                    "], 'distributedInfo': {'rank': 3}, 'baseTimeNanoseconds': 1000}";

static OrrWorkload *load(const char *text)
{
    return test_load(test_write("trace.json", test_json(text)));
}

TEST(kineto, reads_a_modern_trace)
{
    g_autoptr(OrrWorkload) workload = load(modern);
    ck_assert_str_eq(test_diagnostics(workload), "");
    ck_assert_int_eq(orr_processes(workload)[1].rank, 3);
    ck_assert_int_eq(orr_processes(workload)[1].base_ns, 1000);
    assert_name(workload, orr_threads(workload)[1].name, "main");
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_DEVICE), 1);
    assert_name(workload, orr_devices(workload)[1].name, "G");
    ck_assert_int_eq(orr_devices(workload)[1].memory_bytes, 64);

    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_COMMAND), 2);
    const OrrCommand *kernel = &orr_commands(workload)[1];
    const OrrCommand *copy = kernel + 1;
    ck_assert_int_eq(kernel->recorded.start_ns, 1712195495505010123);
    ck_assert_int_eq(kernel->recorded.end_ns, 1712195495505010125);
    ck_assert_int_eq(orr_geometries(workload)[kernel->geometry].grid[1], 2);
    ck_assert_int_eq(orr_geometries(workload)[kernel->geometry].shared_bytes, 16);
    const OrrScope *op = &orr_scopes(workload)[orr_calls(workload)[kernel->call].scope];
    assert_name(workload, op->name, "aten::mm");
    assert_name(workload, op->shapes, "[[2,3],[]]");
    assert_name(workload, op->types, "[\"float\",\"\"]");
    ck_assert_int_eq(copy->kind, ORR_COMMAND_DOWNLOAD);
    ck_assert_int_eq(copy->host_memory, ORR_HOST_MEMORY_PAGEABLE);
    ck_assert_int_eq(copy->bytes, 4);
    ck_assert_uint_eq(copy->stream, kernel->stream);
}

TEST(kineto, a_cut_anywhere_keeps_the_whole_events_before_it)
{
    const char *text = test_json(modern);
    size_t one = (size_t)(strstr(text, "40}}") + 4 - text);
    size_t two = (size_t)(strstr(text, "4}}") + 3 - text);
    for (size_t length = 0; length < strlen(text); length++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(OrrInput) input = orr_input_open_memory("trace.json", text, length, &error);
        g_autoptr(OrrWorkload) workload =
            input ? orr_load_input(input, &(OrrLoadOptions){0}, &error) : NULL;
        if (length < one) {
            ck_assert_ptr_nonnull(error);
            assert_contains(error->message, length ? "cut short" : "empty");
            continue;
        }
        ck_assert_msg(workload && workload->source.partial, "at %zu", length);
        ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_COMMAND), length < two ? 1 : 2);
        ck_assert_str_eq(test_diagnostics(workload), "cut_short:1");
    }
}

TEST(kineto, zeros_after_a_crash_are_a_cut)
{
    char text[1024] = "";
    g_strlcpy(text, test_json("[" LAUNCHED ", {'ph': 'X', "), sizeof text);
    ck_assert(g_file_set_contents("trace.json", text, sizeof text, NULL));
    g_autoptr(OrrWorkload) workload = test_load("trace.json");
    ck_assert_str_eq(test_diagnostics(workload), "cut_short:1");
}

TEST(kineto, reads_the_2021_dialect_with_keys_in_any_order)
{
    g_autoptr(OrrWorkload) workload =
        load("[{'args': {'correlation': '4'}, 'cat': 'Runtime', 'dur': '2', 'name': 'INVALID', "
             "'ph': 'X',"
             " 'pid': 9, 'tid': '-12', 'ts': '100'},"
             "{'ph': 'X', 'cat': 'Kernel', 'name': 'k', 'pid': 2, 'tid': 'stream 14', 'ts': 110,"
             " 'dur': 1, 'args': {'correlation': 4}}]");
    ck_assert_int_eq(orr_threads(workload)[1].number, -12);
    ck_assert_int_eq(orr_streams(workload)[1].number, 14);
    ck_assert_int_eq(orr_devices(workload)[1].ordinal, 2);
    ck_assert_int_eq(orr_calls(workload)[orr_commands(workload)[1].call].recorded.end_ns, 102000);
}

TEST(kineto, a_hip_copy_takes_its_size_from_its_call)
{
    g_autoptr(OrrWorkload) workload = load(
        "[{" GPU "'cat': 'gpu_memcpy', 'name': 'Memcpy HtoD (Host -> Device)', 'ts': 12, 'dur': 1,"
        " 'args': {'correlation': 5}},"
        "{" HOST "'cat': 'cuda_runtime', 'name': 'hipMemcpyWithStream', 'ts': 10, 'dur': 5,"
        " 'args': {'stream': '0x0', 'correlation': 5, 'size': '2560'}}]");
    ck_assert_int_eq(orr_commands(workload)[1].kind, ORR_COMMAND_UPLOAD);
    ck_assert_int_eq(orr_commands(workload)[1].host_memory, ORR_HOST_MEMORY_UNKNOWN);
    ck_assert_int_eq(orr_commands(workload)[1].bytes, 2560);
}

TEST(kineto, reads_sync_records_and_collectives)
{
    g_autoptr(OrrWorkload) workload = load("[" CALL("cudaEventRecord", 10, 1) CALL(
        "cudaStreamWaitEvent", 20,
        2) "{" GPU "'cat': 'cuda_sync', 'name': 'Stream Wait Event', 'ts': 21, 'dur': 1, 'args':"
           " {'wait_on_stream': 7, 'wait_on_cuda_event_record_corr_id': 1, 'stream': 20,"
           " 'correlation': 2, 'device': 1}},"
           "{" GPU "'cat': 'kernel', 'name': 'custom', 'ts': 30, 'dur': 1, 'args': {'Seq': 8,"
           " 'Collective name': 'allreduce', 'Process Group Name': '0', 'Group size': 2,"
           " 'Process Group Ranks': '[0, 1]', 'In msg nelems': 64}}]");
    const OrrCall *record = &orr_calls(workload)[1];
    const OrrCall *wait = record + 1;
    ck_assert_uint_eq(wait->event, 1);
    ck_assert_int_eq(orr_streams(workload)[wait->stream].number, 20);
    ck_assert_int_eq(orr_streams(workload)[record->stream].number, 7);
    ck_assert_int_eq(orr_commands(workload)[1].kind, ORR_COMMAND_COLLECTIVE);
    ck_assert_int_eq(orr_collectives(workload)[1].sequence, 8);
    assert_name(workload, orr_collectives(workload)[1].ranks, "[0, 1]");
}

/* "action allocation allocated_bytes;" for each event. */
static const char *memory_events(const OrrWorkload *workload)
{
    GString *text = g_string_new(NULL);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_MEMORY); id++) {
        const OrrMemoryEvent *event = &orr_memory_events(workload)[id];
        g_string_append_printf(text, "%c%u %" G_GINT64_FORMAT ";", "S+-"[event->action],
                               event -> allocation, MAX(event->recorded_allocated_bytes, -1));
    }
    return test_keep(g_string_free(text, FALSE));
}

#define ON_GPU "'Device Type': 1, 'Device Id': 1, "

TEST(kineto, pairs_frees_with_allocations_in_time_order)
{
    g_autoptr(OrrWorkload) workload =
        load("[" MEMORY(30, ON_GPU "'Addr': 8, 'Bytes': -512, 'Total Allocated': 900")
                 MEMORY(10, ON_GPU "'Addr': 8, 'Bytes': 512, 'Total Allocated': 1512")
                     MEMORY(20, ON_GPU "'Addr': 4, 'Bytes': -100, 'Total Allocated': 1412")
                         MEMORY(5, "'Device Type': 0, 'Device Id': -1, 'Addr': 8, 'Bytes': 4")
                             LAUNCHED "]");
    ck_assert_str_eq(memory_events(workload), "S0 1000;+1 1512;-2 1412;-1 900;");
}

TEST(kineto, pairs_by_size_where_there_is_no_address)
{
    g_autoptr(OrrWorkload) workload = load("[" MEMORY(1, ON_GPU "'Bytes': 8") MEMORY(
        2, ON_GPU "'Bytes': 4") MEMORY(3, ON_GPU "'Bytes': -8") LAUNCHED "]");
    ck_assert_str_eq(memory_events(workload), "S0 -1;+1 -1;+2 -1;-1 -1;");
}

TEST(kineto, python_frames_are_noted_and_kept_on_request)
{
    g_autoptr(OrrWorkload) plain =
        load("[{" HOST
             "'cat': 'python_function', 'name': 'f.py(1): f', 'ts': 1, 'dur': 9}," LAUNCHED "]");
    ck_assert(plain->source.python_stacks);
    ck_assert_uint_eq(orr_workload_count(plain, ORR_TABLE_SCOPE), 0);
    g_autoptr(OrrWorkload) framed = orr_load((const char *[]){"trace.json", NULL},
                                             &(OrrLoadOptions){.python_frames = true}, NULL);
    ck_assert_int_eq(orr_scopes(framed)[1].kind, ORR_SCOPE_PYTHON);
}

TEST(kineto, overhead_goes_to_the_thread_of_the_call_around_it)
{
    g_autoptr(OrrWorkload) workload =
        load("[{'ph': 'X', 'cat': 'overhead', 'name': 'Lazy', 'pid': -1, 'ts': 5000001, 'dur': 2},"
             "{'ph': 'X', 'cat': 'overhead', 'name': 'Other', 'pid': -1, 'ts': 6000000, 'dur': "
             "2}," LAUNCHED "]");
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_SCOPE), 1);
    ck_assert_uint_eq(orr_scopes(workload)[1].thread, orr_calls(workload)[1].thread);
}

#define LAUNCH_AGAIN CALL("cudaLaunchKernel", 5000020, 2)

static const struct {
    const char *event, *diagnostics;
    OrrId commands;
} oddities[] = {
    {LAUNCH_AGAIN KERNEL(0, 0, 2), "untimed_command:1", 2},
    {LAUNCH_AGAIN KERNEL(0, 5000030, 2), "untimed_command:1", 2},
    {LAUNCH_AGAIN KERNEL(nan, 5, 2), "bad_value:1 untimed_command:1", 2},
    {LAUNCH_AGAIN KERNEL(1e30, 5, 2), "untimed_command:1", 2},
    {LAUNCH_AGAIN KERNEL(5000030, -5, 2), "negative_duration:1", 2},
    {"{" HOST "'cat': 'cpu_op', 'name': 'no dur', 'ts': 4}", "untimed_event:1", 1},
    {"{" HOST "'cat': 'new_kind', 'name': 'x', 'ts': 4, 'dur': 1}", "unknown_event:1", 1},
    {"{'ph': 'B', 'cat': 'kernel', 'name': 'x', 'ts': 4}", "unknown_event:1", 1},
    {"{'ph': 'i', 'name': '[memory]', 'ts': 4, 'args': {" ON_GPU "'Bytes': -9223372036854775807}}",
     "bad_memory_event:1", 1},
    {"{'ph': 's', 'name': 'a 'flow' \1 \xff \\x'}",
     "bare_quote:1 bad_escape:1 control_byte:1 invalid_utf8:1", 1},
    {"17", "not_an_event:1", 1},
    {"", "bad_comma:1", 1},
};

TEST_LOOP(kineto, counts_whatever_it_mends_or_skips, G_N_ELEMENTS(oddities))
{
    g_autofree char *text = g_strdup_printf("[" LAUNCHED ", %s]", oddities[_i].event);
    g_autoptr(OrrWorkload) workload = load(text);
    ck_assert_str_eq(test_diagnostics(workload), oddities[_i].diagnostics);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_COMMAND), oddities[_i].commands);
    ck_assert(!workload->source.partial);
}

TEST(kineto, refuses_what_cannot_be_replayed)
{
    static const char *const traces[][2] = {
        {"{'traceEvents': []}", "has no device work: no kernel, copy or fill. Record on a GPU"},
        {"[" KERNEL(0, 0, 1) "]", "no device work with usable times"},
        {"{'deviceProperties': []}", "no list of \"traceEvents\""},
        {"[" LAUNCHED "]\n[" LAUNCHED "]", "line 3: more JSON follows"},
        {"[" LAUNCHED "}", "line 2, column"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++)
        assert_contains(test_refusal(test_write("trace.json", test_json(traces[i][0]))),
                        traces[i][1]);
}

TEST(kineto, reads_a_real_trace_whole)
{
    const char *path = test_shared_path("recordings/pytorch/v100_large.json.gz");
    if (!path)
        return;
    g_autoptr(OrrWorkload) workload = test_load(path);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_COMMAND), 19370 + 2040 + 880);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_CALL), 42373);
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_SCOPE), 56680 + 2035);
}
