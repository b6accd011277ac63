/* Two devices with random costs and limits, three streams on each, and a few steps of everything
 * that takes time. Times are multiples of 8 ns and rates divide sizes, so halving and doubling are
 * exact. */
#include "tests/conformance/program.h"

#include "model/base/base.h"
#include "tests/support/test.h"

#define STEPS 3
#define ACTIONS_PER_STEP 25
#define STREAMS 6 /* s0 to s2 are on device 0 */
#define BUFFER_BYTES 65536

typedef struct {
    uint64_t state;
    unsigned changes;
    GString *warm_up; /* captures each stretch of a body, whether or not it is replayed later */
    GString *text;
    int fences;
    int programs;
} Program;

static int draw(Program *program, int bound)
{
    program->state = program->state * 6364136223846793005U + 1442695040888963407U;
    return (int)((program->state >> 33) % (uint64_t)bound);
}

static int draw_ns(Program *program, int most_ns)
{
    return 8 * draw(program, most_ns / 8);
}

static int changed(const Program *program, ProgramChange change, int value, double factor)
{
    return program->changes & change ? (int)(value * factor) : value;
}

/* Single quotes stand for double ones. */
G_GNUC_PRINTF(2, 3) static void line(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fields = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(text, "{\"op\": %s}\n", g_strdelimit(fields, "'", '"'));
}

static void describe_device(Program *program, const char *op)
{
    GString *keys = g_string_new(NULL);
    bool free_host = draw(program, 4) == 0; /* so that much happens at one instant */
    static const char *const host_keys[] = {"submit_ns", "graph_submit_ns", "graph_node_ns",
                                            "alloc_ns"};
    for (size_t i = 0; i < G_N_ELEMENTS(host_keys); i++)
        g_string_append_printf(
            keys, ", '%s': %d", host_keys[i],
            changed(program, DOUBLE_HOST, draw_ns(program, 3000) * !free_host, 2));
    static const char *const lag_keys[] = {"latency_ns", "gap_ns", "graph_gap_ns", "wake_ns"};
    for (size_t i = 0; i < G_N_ELEMENTS(lag_keys); i++)
        g_string_append_printf(keys, ", '%s': %d", lag_keys[i],
                               draw_ns(program, 2000) * !free_host);
    static const char *const links[] = {"upload", "download", "pageable", "copy"};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
        g_string_append_printf(keys, ", '%s_bytes_per_s': %d000000000", links[i],
                               changed(program, DOUBLE_COPIES, 2 << draw(program, 3), 0.5));
    int transfer_ns = changed(program, DOUBLE_COPIES, draw_ns(program, 1000), 2);
    int depth = draw(program, 6);
    line(program->warm_up, "'%s'%s, 'transfer_ns': %d, 'queue_depth': %d, 'copy_engines': %d", op,
         test_keep(g_string_free(keys, FALSE)), transfer_ns, depth, draw(program, 3));
}

static void set_up(Program *program)
{
    describe_device(program, "device");
    describe_device(program, "device_add");
    for (int stream = 0; stream < STREAMS; stream++) {
        const char *order = stream % 3 ? "blocking" : "legacy";
        line(program->warm_up, "'stream_create', 'stream': 's%d', 'device': %d, 'order': '%s'",
             stream, stream / 3, draw(program, 3) ? "independent" : order);
        line(program->warm_up, "'alloc', 'buffer': 'b%d', 'device': %d, 'bytes': %d", stream,
             stream / 3, BUFFER_BYTES);
    }
    line(program->warm_up, "'stream_create', 'stream': 'side'");
    line(program->warm_up, "'alloc', 'buffer': 'side', 'bytes': %d", 2 * BUFFER_BYTES);
}

static int think_ns(Program *program)
{
    return changed(program, DOUBLE_HOST, draw_ns(program, 9000), 2);
}

/* The following give a command's fields, but for its stream and fence. */

static const char *kernel(Program *program, int stream, int factor)
{
    int name = draw(program, 4);
    int ns = 8 + draw_ns(program, 12000);
    int other_ns = 8 + draw_ns(program, 12000);
    ns = changed(program, HALF_KERNELS, program->changes & OTHER_TIMINGS ? other_ns : ns, 0.5);
    return test_keep(
        g_strdup_printf("'dispatch', 'kernel': 'k%d', 'writes': ['b%d'], 'ns': %d", name, stream,
                        factor * (name == 1 ? changed(program, DOUBLE_K1, ns, 2) : ns)));
}

static const char *transfer(Program *program, const char *op, int stream)
{
    bool pageable = draw(program, 2) && !(program->changes & PINNED);
    return test_keep(g_strdup_printf("'%s', 'buffer': 'b%d', 'bytes': %d, 'pageable': %s", op,
                                     stream, 64 * (1 + draw(program, BUFFER_BYTES / 64)),
                                     pageable ? "true" : "false"));
}

static const char *capturable(Program *program, int stream)
{
    switch (draw(program, 6)) {
    case 0:
        return transfer(program, "upload", stream);
    case 1:
        return test_keep(g_strdup_printf("'fill', 'buffer': 'b%d'", stream));
    default:
        return kernel(program, stream, 1);
    }
}

static void submit(Program *program, int stream, const char *command)
{
    line(program->text, "%s, 'stream': 's%d', 'fence': 'f%d'", command, stream, program->fences++);
}

static int recent_fence(Program *program)
{
    return program->fences - 1 - draw(program, MIN(program->fences, 5));
}

/* Commands and host time with no wait among them: what one segment can stand for. */
static void stretch(Program *program, int stream)
{
    bool graphed = program->changes & GRAPH_BODY;
    int number = program->programs++;
    line(program->warm_up, "'capture', 'program': 'p%d', 'stream': 's%d'", number, stream);
    for (int left = 1 + draw(program, 8); left > 0; left--) {
        const char *command = capturable(program, stream);
        int ns = think_ns(program);
        line(program->warm_up, "%s, 'stream': 's%d'", command, stream);
        if (graphed)
            continue;
        line(program->text, "'think', 'ns': %d", ns);
        if (left > 1)
            line(program->text, "%s, 'stream': 's%d'", command, stream);
        else
            submit(program, stream, command);
    }
    line(program->warm_up, "'submit', 'stream': 's%d'", stream);
    if (graphed)
        submit(program, stream, test_keep(g_strdup_printf("'replay', 'program': 'p%d'", number)));
}

static void body(Program *program, int stream)
{
    stretch(program, stream);
    if (draw(program, 3) == 0) {
        line(program->text, "'wait', 'fence': 'f%d'", program->fences - 1);
        stretch(program, stream);
    }
}

static void sync_scope(Program *program, int stream)
{
    int fence = recent_fence(program);
    bool whole_stream = draw(program, 2);
    if (program->changes & NO_SYNC)
        return;
    if (whole_stream)
        line(program->text, "'synchronize', 'stream': 's%d'", stream);
    else
        line(program->text, "'wait', 'fence': 'f%d'", fence);
}

static void prepare(Program *program, int stream G_GNUC_UNUSED)
{
    line(program->text, "'think', 'ns': %d",
         changed(program, HALF_PREPARE, think_ns(program), 0.5));
}

static void layer(Program *program, int stream)
{
    for (int left = 1 + draw(program, 3); left > 0; left--)
        submit(program, stream, kernel(program, stream, changed(program, DOUBLE_LAYER, 1, 2)));
}

static void collective(Program *program, int stream)
{
    int ns = changed(program, HALF_COLLECTIVES, 8 + draw_ns(program, 9000), 0.5);
    for (int rank = 0; rank < 2; rank++)
        submit(
            program, 3 * rank + stream % 3,
            test_keep(g_strdup_printf("'collective', 'kernel': 'all_reduce', 'communicator': 'c', "
                                      "'rank': %d, 'ranks': 2, 'ns': %d",
                                      rank, ns)));
}

static const struct {
    const char *name;
    void (*write)(Program *program, int stream);
} scopes[] = {{"body", body},
              {"sync", sync_scope},
              {"prepare", prepare},
              {"layer", layer},
              {"reduce", collective}};

static void scope(Program *program, int which, int stream)
{
    line(program->text, "'begin', 'scope': '%s'", scopes[which].name);
    scopes[which].write(program, stream);
    line(program->text, "'end'");
}

static void act(Program *program)
{
    int stream = draw(program, STREAMS);
    int action = draw(program, 13);
    const char *direction = draw(program, 3) ? "upload" : "download";
    if (action < (int)G_N_ELEMENTS(scopes))
        scope(program, action, stream);
    else if (action == 5)
        line(program->text, "'think', 'ns': %d", think_ns(program));
    else if (action == 6)
        line(program->text, "'stream_wait', 'stream': 's%d', 'fence': 'f%d'", stream,
             recent_fence(program));
    else if (action == 7)
        line(program->text, "%s", transfer(program, direction, stream));
    else if (action < 11)
        submit(program, stream, transfer(program, direction, stream));
    else
        submit(program, stream, capturable(program, stream));
}

/* A loader, which competes with the main thread for device 0's link. Its sizes are its own, so that
 * --timings pairs its transfers whatever their order among the others, and its times are odd, so
 * that the two never ask for the link at one instant: that tie goes to whichever called first. */
static void loader_thread(Program *program)
{
    line(program->text, "'thread_add', 'thread': 'loader'");
    line(program->text, "'think', 'ns': %d", changed(program, DOUBLE_HOST, 1, 2));
    for (int i = 0; i < 12; i++) {
        bool queued = draw(program, 2);
        line(program->text, "'think', 'ns': %d", think_ns(program));
        line(program->text, "'upload', 'buffer': 'side', 'bytes': %d%s",
             BUFFER_BYTES + 64 * (i + 1), queued ? ", 'stream': 'side'" : "");
    }
    line(program->text, "'synchronize', 'stream': 'side'");
    line(program->text, "'thread_leave'");
}

const char *test_changed_program(uint64_t seed, unsigned changes)
{
    Program program = {seed, changes, g_string_new(NULL), g_string_new(NULL), 0, 0};
    set_up(&program);
    if (changes & WITH_THREAD)
        loader_thread(&program);
    /* So that every selector has something to pick. */
    submit(&program, 0, "'fill', 'buffer': 'b0'");
    submit(&program, 0,
           test_keep(g_strdup_printf(
               "'dispatch', 'kernel': 'k1', 'ns': %d",
               changed(&program, HALF_KERNELS, changed(&program, DOUBLE_K1, 800, 2), 0.5))));
    for (int which = 0; which < (int)G_N_ELEMENTS(scopes); which++)
        scope(&program, which, which);
    for (int step = 0; step < STEPS; step++) {
        line(program.text, "'begin', 'scope': 'step', 'step': true");
        for (int i = 0; i < ACTIONS_PER_STEP; i++)
            act(&program);
        line(program.text, "'end'");
    }
    if (changes & WITH_THREAD)
        line(program.text, "'thread_join', 'thread': 'loader'");
    submit(&program, 0, kernel(&program, 0, 1));
    g_string_append(program.warm_up, test_keep(g_string_free(program.text, FALSE)));
    return test_keep(g_string_free(program.warm_up, FALSE));
}
