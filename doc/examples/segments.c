/* Times a decode step of many short kernels: launched one by one, and replayed as one segment. */
#include <inttypes.h>
#include <orrery.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAYERS = 100
};

static orr_sim *sim;
static orr_stream stream;

static void must(orr_status status)
{
    if (status != ORR_OK) {
        fprintf(stderr, "%s\n", orr_last_error(sim)->message);
        exit(1);
    }
}

static orr_command layer(uint32_t node)
{
    return (orr_command){.name = "layer", .has_node = true, .node = node};
}

static void run_eagerly(void)
{
    for (uint32_t node = 0; node < LAYERS; node++) {
        orr_command command = layer(node);
        must(orr_dispatch(sim, stream, &command, NULL));
    }
}

static void capture(void)
{
    must(orr_encode_capture(sim, stream, &(orr_capture){.program = "decode"}));
    for (uint32_t node = 0; node < LAYERS; node++) {
        orr_command command = layer(node);
        must(orr_encode(sim, stream, &command));
    }
    must(orr_submit(sim, stream, NULL, NULL));
}

static void replay(void)
{
    orr_work work = {.participants = 1, .tokens = 1};
    orr_command command = {.op = ORR_OP_REPLAY, .program = "decode", .invocation = &work};
    must(orr_dispatch(sim, stream, &command, NULL));
}

static void step(const char *name, void (*run)(void))
{
    int64_t start_ns = orr_now(sim);
    must(orr_scope_begin(sim, name, true));
    run();
    must(orr_synchronize(sim, stream));
    must(orr_scope_end(sim));
    printf("%s: %" PRId64 " ns\n", name, orr_now(sim) - start_ns);
}

int main(int argc, char **argv)
{
    must(orr_create(&(orr_options){.device = "h100", .database = argc > 1 ? argv[1] : NULL}, &sim));
    must(orr_stream_create(sim, 0, "compute", &stream));
    must(orr_define(sim, &(orr_kernel){.name = "layer", .fixed_ns = 1500, .token_ns = 500}));
    step("eager", run_eagerly);
    step("capture", capture);
    step("replay", replay);
    must(orr_shutdown(sim));
    orr_destroy(sim);
    return 0;
}
