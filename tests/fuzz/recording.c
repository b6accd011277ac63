/* Inference and what-ifs. Mutated JSON seldom gets that far, so here the bytes are a program that
 * writes a recording: any events in any order, at tiny, tied and extreme times. */
#include "tests/fuzz/support/fuzz.h"

#include "model/workload/recording.h"

#define MOST_EVENTS 1500
#define RANKS 3
#define STREAMS 6 /* a rank's; the last two are on a second device */

typedef struct {
    OrrRecording recording;
    OrrWorkload *workload;
    FuzzChoices choices;
    OrrId process;
    OrrId thread;
    OrrTime now_ns;
    OrrTime tails_ns[RANKS * STREAMS + 1]; /* by stream: the end of its latest command */
    uint32_t correlation;
} Writer;

/* Many lie at the thresholds of inference. */
static OrrTime choose_duration(Writer *writer)
{
    static const OrrTime usual_ns[] = {0,    0,    0,     1,     1,     2,      1000,   2000,
                                       2001, 5000, 20000, 21000, 50000, 100000, 150000, 1000000};
    static const OrrTime extreme_ns[] = {INT64_C(1) << 32, (INT64_C(1) << 53) + 1, ORR_MAX_TIME / 3,
                                         ORR_MAX_TIME / 2, ORR_MAX_TIME - 2,       ORR_MAX_TIME};
    unsigned choice = fuzz_choose(&writer->choices, 256);
    return choice < 250 ? usual_ns[choice % G_N_ELEMENTS(usual_ns)] : extreme_ns[choice - 250];
}

static OrrTime after(Writer *writer, OrrTime at_ns)
{
    OrrTime ns = choose_duration(writer);
    return MIN(at_ns + ns, ORR_MAX_TIME);
}

static OrrTime before(Writer *writer, OrrTime at_ns)
{
    OrrTime ns = choose_duration(writer);
    return MAX(at_ns - ns, 0);
}

static OrrName name_of(Writer *writer, const char *text)
{
    return orr_names_add(writer->workload->names, text);
}

static OrrId choose_stream(Writer *writer)
{
    unsigned number = fuzz_choose(&writer->choices, STREAMS);
    OrrId device = orr_workload_device(writer->workload, writer->process, number / 4 ? 1 : 0);
    return orr_workload_stream(writer->workload, device, number);
}

/* Mostly the latest call's; or an earlier one's, the next one's or none. */
static uint32_t choose_correlation(Writer *writer)
{
    static const int back[] = {0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 5, -1, INT32_MAX};
    int64_t correlation = (int64_t)writer->correlation - FUZZ_PICK(&writer->choices, back);
    return (uint32_t)MAX(correlation, 0);
}

static void switch_thread(Writer *writer)
{
    unsigned choice = fuzz_choose(&writer->choices, 3 * RANKS);
    OrrId count = orr_workload_count(writer->workload, ORR_TABLE_PROCESS);
    writer->process = MIN(choice / 3, count) + 1;
    if (writer->process > count) {
        OrrProcess process = {choose_duration(writer), ORR_NULL32};
        orr_workload_add(writer->workload, ORR_TABLE_PROCESS, &process);
    }
    writer->thread = orr_workload_thread(writer->workload, writer->process, choice % 3);
}

static void think(Writer *writer)
{
    writer->now_ns = after(writer, writer->now_ns);
}

static void go_back(Writer *writer)
{
    writer->now_ns = before(writer, writer->now_ns);
}

static void add_scope(Writer *writer)
{
    static const char *const names[] = {"aten::mm", "aten::item", "ProfilerStep#1", "forward"};
    unsigned choice = fuzz_choose(&writer->choices, 16);
    OrrScope scope = {.recorded = {writer->now_ns, after(writer, writer->now_ns)},
                      .name = name_of(writer, names[choice % 4]),
                      .thread = writer->thread,
                      .kind = (uint8_t)(choice / 4)};
    orr_workload_add(writer->workload, ORR_TABLE_SCOPE, &scope);
}

static void add_call_until(Writer *writer, OrrTime end_ns)
{
    static const char *const names[] = {"cudaLaunchKernel",
                                        "cudaGraphLaunch",
                                        "cudaMemcpy",
                                        "cudaMemcpyAsync",
                                        "cudaMemset",
                                        "cudaEventRecord",
                                        "cudaStreamWaitEvent",
                                        "cudaEventSynchronize",
                                        "cudaStreamSynchronize",
                                        "cudaDeviceSynchronize",
                                        "cudaEventQuery",
                                        "cudaMalloc",
                                        "cudaFree",
                                        "cudaGetDevice"};
    OrrCall call = {.recorded = {writer->now_ns, end_ns},
                    .name = name_of(writer, FUZZ_PICK(&writer->choices, names)),
                    .thread = writer->thread,
                    .correlation = ++writer->correlation};
    orr_workload_add(writer->workload, ORR_TABLE_CALL, &call);
    writer->now_ns = end_ns;
}

static void add_call(Writer *writer)
{
    add_call_until(writer, after(writer, writer->now_ns));
}

static void add_blocked_call(Writer *writer)
{
    OrrTime drained_ns = writer->tails_ns[choose_stream(writer)];
    add_call_until(writer, after(writer, MAX(writer->now_ns, drained_ns)));
}

static OrrId add_collective(Writer *writer)
{
    static const char *const operations[] = {"allreduce", "broadcast", "send", "recv"};
    unsigned choice = fuzz_choose(&writer->choices, 64);
    OrrCollective facts = {.elements = choice >> 2 & 1,
                           .sequence = choice >> 4 ? choice >> 4 : ORR_NULL,
                           .operation = name_of(writer, operations[choice & 3]),
                           .group = name_of(writer, choice & 8 ? "1" : NULL),
                           .group_size = ORR_NULL32};
    return choice ? orr_workload_add(writer->workload, ORR_TABLE_COLLECTIVE, &facts) : 0;
}

static void add_command(Writer *writer)
{
    static const char *const names[] = {"gemm", "nccl", "HtoD", "DtoH", "DtoD", "fill", "graph"};
    static const int64_t sizes[] = {ORR_NULL, 0, 1 << 20, INT64_MAX};
    OrrCommand command = {.stream = choose_stream(writer)};
    command.correlation = choose_correlation(writer);
    command.kind = (uint8_t)fuzz_choose(&writer->choices, G_N_ELEMENTS(names));
    command.name = name_of(writer, names[command.kind]);
    command.collective = command.kind == ORR_COMMAND_COLLECTIVE ? add_collective(writer) : 0;

    unsigned choice = fuzz_choose(&writer->choices, 96);
    command.host_memory = choice % 3;
    command.bytes = sizes[choice / 3 % 4];
    unsigned start = choice / 12;
    OrrTime *tail_ns = &writer->tails_ns[command.stream];
    OrrTime ready_ns = start == 3 ? writer->tails_ns[choose_stream(writer)] : writer->now_ns;
    ready_ns = start < 5 ? MAX(ready_ns, *tail_ns) : ready_ns;
    OrrTime start_ns =
        start == 4 || start == 5 ? before(writer, ready_ns) : after(writer, ready_ns);
    *tail_ns = after(writer, start_ns);
    command.recorded = start == 7 ? ORR_NO_SPAN : (OrrSpan){start_ns, *tail_ns};
    orr_workload_add(writer->workload, ORR_TABLE_COMMAND, &command);
}

static void add_sync_record(Writer *writer)
{
    OrrSyncRecord record = {writer->process, choose_correlation(writer), 0, 0, 0};
    unsigned known = fuzz_choose(&writer->choices, 4);
    record.stream = known & 1 ? 0 : choose_stream(writer);
    record.event_correlation = choose_correlation(writer);
    record.event_stream = known & 2 ? 0 : choose_stream(writer);
    g_array_append_val(writer->recording.sync_records, record);
}

static void set_stream_kind(Writer *writer)
{
    OrrId stream = choose_stream(writer);
    orr_streams(writer->workload)[stream].kind =
        (uint8_t)fuzz_choose(&writer->choices, ORR_STREAM_LEGACY + 1);
}

/* An action of its own repeats the few that follow, for loops and full queues. */
static void write_recording(Writer *writer)
{
    static void (*const actions[])(Writer *) = {
        add_call,      add_command,      add_call,        add_command, add_call,
        add_command,   add_blocked_call, add_scope,       think,       go_back,
        switch_thread, add_sync_record,  set_stream_kind, NULL};
    static const unsigned round_counts[] = {2, 2, 3, 3, 4, 5, 8, 12, 12, 40, 300};
    switch_thread(writer);
    for (unsigned events = 0; writer->choices.size > 0 && events < MOST_EVENTS; events++) {
        void (*action)(Writer *) = FUZZ_PICK(&writer->choices, actions);
        if (action) {
            action(writer);
            continue;
        }
        unsigned rounds = FUZZ_PICK(&writer->choices, round_counts);
        unsigned length = 1 + fuzz_choose(&writer->choices, 8);
        FuzzChoices body = writer->choices;
        for (unsigned i = 0; i < rounds * length && events < MOST_EVENTS; i++, events++) {
            if (i % length == 0)
                writer->choices = body;
            actions[fuzz_choose(&writer->choices, G_N_ELEMENTS(actions) - 1)](writer);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    g_autoptr(GArray) sync_records = g_array_new(FALSE, FALSE, sizeof(OrrSyncRecord));
    Writer writer = {.recording = {.workload = workload, .sync_records = sync_records},
                     .workload = workload,
                     .choices = {data, size}};
    FuzzChoices replay_choices = fuzz_split(&writer.choices);
    write_recording(&writer);
    g_assert_true(orr_recording_link(&writer.recording, NULL));
    fuzz_replay(workload, &replay_choices);
    return 0;
}
