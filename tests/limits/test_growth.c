/* Below the limits, time and memory grow about linearly, whatever there is very much of. Each input
 * here takes a fraction of its cap, and would take many times the cap if anything were quadratic.
 */
#include "tests/limits/cap.h"
#include "tests/support/recording.h"

#include <stdio.h>

enum {
    COUNT = 100000,
    PITCH_US = 1000, /* between one piece of a trace and the next */
    END_US = (COUNT + 2) * PITCH_US,
};

static FILE *file;

static void scope(const char *category, const char *name, int thread, int start_us, int end_us)
{
    fprintf(file,
            "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"tid\":%d,\"ts\":%d,\"dur\":%d},\n",
            category, name, thread, start_us, end_us - start_us);
}

/* Its start is its correlation. */
static void call(const char *name, int thread, int start_us)
{
    fprintf(file,
            "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"%s\",\"tid\":%d,\"ts\":%d,\"dur\":5,"
            "\"args\":{\"correlation\":%d}},\n",
            name, thread, start_us, start_us);
}

typedef struct {
    const char *name;
    int thread, device, stream, call_us, duration_us;
} Work;

static void work(int start_us, Work what)
{
    fprintf(file,
            "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"ts\":%d,\"dur\":%d,\"args\":{"
            "\"device\":%d,\"stream\":%d,\"correlation\":%d}},\n",
            what.name && strstr(what.name, "->") ? "gpu_memcpy" : "kernel",
            what.name ? what.name : "k", start_us, MAX(what.duration_us, 1), what.device,
            what.stream, what.call_us);
}

static void launch(int at_us, Work what)
{
    call("cudaLaunchKernel", what.thread, what.call_us = at_us);
    work(at_us + 10, what);
}

/* Each of these writes the nth piece of its trace. */

static void streams_and_syncs(int n, int at_us)
{
    launch(at_us, (Work){.stream = n});
    call("cudaDeviceSynchronize", 0, at_us + 20);
}

static void streams_and_frees_on_a_busy_device(int n, int at_us)
{
    launch(at_us, (Work){.stream = n});
    call("cudaFree", 0, at_us + 20);
    if (n == COUNT)
        launch(1, (Work){.stream = COUNT + 1, .duration_us = END_US});
}

static void devices_with_memory(int n, int at_us)
{
    launch(at_us, (Work){.device = n});
    call("cudaDeviceSynchronize", 0, at_us + 20);
    fprintf(
        file,
        "{\"ph\":\"i\",\"name\":\"[memory]\",\"ts\":%d,\"args\":{\"Device Type\":1,\"Device Id\":"
        "%d,\"Addr\":512,\"Bytes\":512,\"Total Allocated\":512,\"Total Reserved\":2097152}},\n",
        at_us, n);
}

static void threads_and_steps(int n, int at_us)
{
    scope("user_annotation", "ProfilerStep#1", 0, at_us, at_us + 100);
    launch(at_us, (Work){.thread = n});
}

static void distinct_names(int n, int at_us)
{
    char name[] = "aaaa";
    for (char *letter = name; n > 0; n /= 26)
        *letter++ = (char)('a' + n % 26);
    scope("cpu_op", name, 0, at_us, at_us + 100);
    launch(at_us, (Work){.name = name});
}

static void nested_scopes_and_syncs(int n G_GNUC_UNUSED, int at_us)
{
    scope("cpu_op", "inner", 0, at_us, END_US);
    launch(at_us, (Work){0});
    call("cudaStreamSynchronize", 0, at_us + 20);
}

static void overlapping_scopes(int n G_GNUC_UNUSED, int at_us)
{
    scope("user_annotation", "range", 0, at_us, at_us + END_US);
    launch(at_us, (Work){0});
}

static void scopes_at_one_instant(int n G_GNUC_UNUSED, int at_us)
{
    scope("user_annotation", "mark", 0, END_US, END_US);
    launch(at_us, (Work){0});
}

static void hand_offs_by_a_thread_that_makes_no_call(int n, int at_us)
{
    if (n == 1)
        launch(1, (Work){0});
    scope("cpu_op", "backward", 0, at_us, at_us + 10);
    for (int i = 0; i < 4; i++)
        launch(at_us + 20 + i * 90, (Work){.thread = 1});
    scope("cpu_op", "backward", 0, at_us + 320, at_us + 330);
}

static void copies_of_one_call(int n, int at_us)
{
    if (n == 1)
        fprintf(file,
                "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"cudaMemcpyAsync\",\"ts\":1,"
                "\"dur\":%d,\"args\":{\"correlation\":1}},\n",
                END_US);
    work(at_us, (Work){"Memcpy DtoH (Device -> Pageable)", .stream = n, .call_us = 1});
}

static void (*const traces[])(int n, int at_us) = {
    streams_and_syncs,
    streams_and_frees_on_a_busy_device,
    devices_with_memory,
    threads_and_steps,
    distinct_names,
    nested_scopes_and_syncs,
    overlapping_scopes,
    scopes_at_one_instant,
    hand_offs_by_a_thread_that_makes_no_call,
    copies_of_one_call,
};

TEST_LOOP(growth, of_a_trace_is_linear, G_N_ELEMENTS(traces))
{
    file = fopen("t.json", "w");
    fputs("{\"traceEvents\":[\n", file);
    for (int n = 1; n <= COUNT; n++)
        traces[_i](n, n * PITCH_US);
    scope("cpu_op", "last", 0, END_US, END_US + 1);
    fputs("{}]}\n", file);
    ck_assert_int_eq(fclose(file), 0);

    test_cap(8, 1024);
    ORRERY_OK("replay", "t.json", "--scale=scope=0.5", "--graph=*", "--pinned", "-o", "run.db");
    ORRERY_OK("advise", "run.db");
}

/* The first line is written once, and the second for each number, which stands for each @. */
static const char *const workloads[][2] = {
    {"",
     "{'op':'dispatch','kernel':'k','ns':9,'stream':'s@'}\n{'op':'synchronize','stream':'s@'}\n"},
    {"{'op':'alloc','buffer':'x','bytes':64}\n{'op':'upload','buffer':'x'}\n",
     "{'op':'dispatch','kernel':'k@','ns':9,'stream':'s@','reads':['x']}\n"},
    {"", "{'op':'window_open','window':'w@'}\n{'op':'inject','at':'compile','error':'compile'}\n"
         "{'op':'dispatch','kernel':'k@'}\n"},
    {"{'op':'dispatch','kernel':'k','ns':9,'fence':'f'}\n",
     "{'op':'stream_wait','stream':'s@','fence':'f'}\n"
     "{'op':'dispatch','kernel':'k','ns':9,'stream':'s@','fence':'f'}\n"},
    {"", "{'op':'alloc','buffer':'b@','bytes':@}\n{'op':'dispatch','kernel':'k','ns':9,'writes':['"
         "b@']}\n"},
    {"{'op':'alloc','buffer':'x','bytes':1000000}\n",
     "{'op':'fill','buffer':'x','offset':@0,'bytes':4,'ns':9}\n"},
    {"", "{'op':'capture','program':'p@'}\n{'op':'dispatch','kernel':'k','ns':9}\n{'op':'submit'}\n"
         "{'op':'replay','program':'p@','fence':'f@'}\n"},
};

TEST_LOOP(growth, of_a_workload_file_is_linear, G_N_ELEMENTS(workloads))
{
    file = fopen("w.jsonl", "w");
    fputs(test_json(workloads[_i][0]), file);
    const char *lines = test_json(workloads[_i][1]);
    for (int n = 1; n <= COUNT / 2; n++)
        for (const char *at = lines; *at; at++)
            *at == '@' ? fprintf(file, "%d", n) : fputc(*at, file);
    ck_assert_int_eq(fclose(file), 0);

    test_cap(8, 1024);
    ORRERY_OK("replay", "w.jsonl", "-o", "run.db");
}
