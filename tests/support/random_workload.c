/* Writes seeded workload files. No choice depends on a time, so the factor on kernels leaves the
 * rest of a file as it is. */
#include "tests/support/random_workload.h"

#include "model/base/base.h"
#include "tests/support/test.h"

#define FENCE_NAMES 6
#define BUFFER_BYTES 4096

typedef struct {
    RandomWorkload options;
    GString *text;
    uint64_t state;
    int fences;   /* that have been named */
    int programs; /* that have been captured */
} Writer;

static int below(Writer *writer, int bound)
{
    writer->state = orr_hash_mix(writer->state, writer->options.seed);
    return (int)((writer->state >> 16) % (uint64_t)bound);
}

/* Writes a line, given the inside of its object with ' for ". Draw its numbers beforehand: C leaves
 * the order of arguments open. */
G_GNUC_PRINTF(2, 3) static void line(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *members = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(writer->text, "{%s}\n", g_strdelimit(members, "'", '"'));
}

static int any_stream(Writer *writer)
{
    return below(writer, writer->options.streams);
}

static int new_fence(Writer *writer)
{
    return writer->fences++ % FENCE_NAMES;
}

static int old_fence(Writer *writer)
{
    return below(writer, MIN(writer->fences, FENCE_NAMES));
}

/* `more` is further members, each after a comma. */
static void launch(Writer *writer, int stream, const char *more)
{
    int kernel = below(writer, 8), us = 1 + below(writer, 60);
    long ns = (long)(us * 1000 * writer->options.kernel_factor + 0.5);
    line(writer, "'op': 'dispatch', 'stream': 's%d', 'kernel': 'k%d', 'ns': %ld%s", stream, kernel,
         ns, more);
}

static void dispatch(Writer *writer)
{
    g_autoptr(GString) more = g_string_new(NULL);
    g_string_printf(more, ", 'fence': 'f%d'", new_fence(writer));
    if (writer->options.buffers) {
        int read = below(writer, writer->options.buffers);
        int written = below(writer, writer->options.buffers);
        g_string_append_printf(more, ", 'reads': ['b%d'], 'writes': ['b%d']", read, written);
    }
    launch(writer, any_stream(writer), more->str);
}

static void batch(Writer *writer)
{
    int stream = any_stream(writer);
    if (writer->options.segments && below(writer, 2))
        line(writer, "'op': 'capture', 'stream': 's%d', 'program': 'p%d'", stream,
             writer->programs++);
    else
        line(writer, "'op': 'encode', 'stream': 's%d'", stream);
    for (int count = 1 + below(writer, 4); count; count--)
        launch(writer, stream, "");
    line(writer, "'op': 'submit', 'stream': 's%d', 'fence': 'f%d'", stream, new_fence(writer));
}

static void replay(Writer *writer)
{
    if (!writer->programs)
        return;
    int stream = any_stream(writer), program = below(writer, writer->programs);
    line(writer, "'op': 'replay', 'stream': 's%d', 'program': 'p%d', 'fence': 'f%d'", stream,
         program, new_fence(writer));
}

static void think(Writer *writer)
{
    line(writer, "'op': 'think', 'ns': %d", below(writer, 40000));
}

static void wait_for_work(Writer *writer)
{
    if (!writer->options.waits || !writer->fences)
        return;
    int kind = below(writer, 6), stream = any_stream(writer), fence = old_fence(writer);
    if (kind < 3)
        line(writer, "'op': 'stream_wait', 'stream': 's%d', 'fence': 'f%d'", stream, fence);
    else if (kind < 5)
        line(writer, "'op': 'wait', 'fence': 'f%d'", fence);
    else
        line(writer, "'op': 'synchronize', 'stream': 's%d'", stream);
}

static void allocate(Writer *writer, int buffer)
{
    line(writer, "'op': 'alloc', 'buffer': 'b%d', 'bytes': %d", buffer,
         BUFFER_BYTES + below(writer, 1 << 20));
}

static void use_buffer(Writer *writer)
{
    static const char *const ops[] = {"upload", "download", "fill"};
    if (!writer->options.buffers)
        return;
    int kind = below(writer, 6), buffer = below(writer, writer->options.buffers);
    int bytes = 1 + below(writer, BUFFER_BYTES), stream = any_stream(writer);
    if (kind < 3) {
        line(writer, "'op': '%s', 'buffer': 'b%d', 'bytes': %d, 'stream': 's%d'", ops[kind], buffer,
             bytes, stream);
    } else if (kind == 5) {
        line(writer, "'op': 'free', 'buffer': 'b%d'", buffer);
        allocate(writer, buffer);
    } else if (writer->options.waits) {
        line(writer, "'op': '%s', 'buffer': 'b%d', 'bytes': %d", ops[kind - 3], buffer, bytes);
    }
}

/* A fault touches only a buffer of its own, so that what follows need not know of it. */
static void fault(Writer *writer)
{
    if (!writer->options.faults)
        return;
    int stream = any_stream(writer);
    line(writer, "'op': 'alloc', 'buffer': 'victim', 'bytes': 64");
    switch (below(writer, 7)) {
    case 0:
        line(writer, "'op': 'inject', 'at': 'alloc', 'error': 'oom'");
        line(writer, "'op': 'alloc', 'buffer': 'never', 'bytes': 64, 'expect': 'oom'");
        break;
    case 1:
        line(writer, "'op': 'inject', 'at': 'upload', 'error': 'poisoned'");
        line(writer, "'op': 'upload', 'buffer': 'victim', 'expect': 'poisoned'");
        break;
    case 2:
        line(writer, "'op': 'inject', 'at': 'free', 'error': 'invalid'");
        line(writer, "'op': 'free', 'buffer': 'victim', 'expect': 'invalid'");
        break;
    case 3:
        line(writer, "'op': 'inject', 'at': 'dispatch', 'error': 'dispatch'");
        launch(writer, stream, ", 'expect': 'dispatch'");
        break;
    case 4:
        line(writer, "'op': 'switch_set', 'switch': 'submit_refuses'");
        launch(writer, stream, ", 'expect': 'not_submitted'");
        line(writer, "'op': 'switch_set', 'switch': 'submit_refuses', 'value': 0");
        break;
    case 5:
        line(writer, "'op': 'inject', 'at': 'compile', 'error': 'compile'");
        launch(writer, stream, ", 'writes': ['victim']");
        line(writer, "'op': 'download', 'buffer': 'victim', 'expect': 'unwritten'");
        break;
    default:
        for (int other = 0; other < writer->options.streams; other++)
            line(writer, "'op': 'synchronize', 'stream': 's%d'", other);
        line(writer, "'op': 'force', 'state': 'failed'");
        launch(writer, stream, ", 'writes': ['victim'], 'fence': 'doomed'");
        line(writer, "'op': 'wait', 'fence': 'doomed', 'expect': 'dispatch'");
        line(writer, "'op': 'force', 'state': 'nothing'");
    }
    line(writer, "'op': 'free', 'buffer': 'victim'");
}

/* An action's weight is how often it stands here. */
static void (*const actions[])(Writer *writer) = {
    dispatch, dispatch,      dispatch,      dispatch,      batch,      replay,     think,
    think,    wait_for_work, wait_for_work, wait_for_work, use_buffer, use_buffer, fault,
};

static void describe_device(Writer *writer)
{
    static const char *const costs[] = {"submit", "latency", "gap", "graph_gap", "wake"};
    g_autoptr(GString) settings = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++)
        g_string_append_printf(settings, ", '%s_ns': %d", costs[i], below(writer, 5) * 1000);
    line(writer, "'op': 'device', 'upload_bytes_per_s': 1e9, 'download_bytes_per_s': 1e9%s",
         settings->str);
}

const char *test_random_workload(RandomWorkload options)
{
    options.actions = options.actions ? options.actions : 100;
    options.streams = MAX(options.streams, 1);
    options.kernel_factor = options.kernel_factor > 0 ? options.kernel_factor : 1;
    Writer writer = {.options = options, .text = g_string_new(NULL), .state = 1};

    describe_device(&writer);
    for (int buffer = 0; buffer < options.buffers; buffer++)
        allocate(&writer, buffer);
    int parts = MAX(options.steps, 1);
    for (int part = 0; part < parts; part++) {
        if (options.steps)
            line(&writer, "'op': 'begin', 'scope': 'step', 'step': true");
        dispatch(&writer);
        for (int i = 1; i < options.actions / parts; i++)
            actions[below(&writer, G_N_ELEMENTS(actions))](&writer);
        if (options.steps)
            line(&writer, "'op': 'end'");
    }
    for (int buffer = 0; buffer < options.buffers; buffer++)
        line(&writer, "'op': 'free', 'buffer': 'b%d'", buffer);
    return test_keep(g_string_free(writer.text, FALSE));
}
