/* What a plan's step costs as the plan grows and ages, and what serving does to memory. */
#include "bench/bench.h"

#include <orrery-plan.h>
#include <sys/resource.h>

#define BATCH 8
#define REQUESTS 100000

typedef struct {
    orr_sim *sim;
    orr_engine *engine;
    orr_plan plan;
    int requests; /* to serve in one round */
} Server;

static void must(const Server *server, orr_status status)
{
    if (status != ORR_OK)
        g_error("%s", orr_last_error(server->sim)->message);
}

/* A chain of layers, each with paged state of its own. */
static Server open_server(size_t layers, int requests)
{
    static const orr_port ports[] = {
        {.signature = {ORR_F16, ORR_PER_TOKEN, {64}}, .access = ORR_READ},
        {.signature = {ORR_F16, ORR_PER_TOKEN, {64}}, .paged = true},
        {.signature = {ORR_F16, ORR_PER_TOKEN, {64}}, .access = ORR_WRITE},
    };
    static const orr_operation layer = {.id = "layer", .ports = ports, .port_count = 3};
    static const orr_workspace table = {.sequence_bytes = 16};
    static const orr_provider provider = {.id = "layer", .operation = &layer, .binding = &table};

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree orr_value *values = g_new(orr_value, 2 * layers + 1);
    for (size_t i = 0; i <= 2 * layers; i++) {
        g_ptr_array_add(names, g_strdup_printf("v%zu", i));
        values[i] = (orr_value){.name = names->pdata[i],
                                .role = i % 2 ? ORR_ROLE_STATE : ORR_ROLE_RESULT,
                                .signature = ports[0].signature};
    }
    values[0].role = ORR_ROLE_INPUT;
    g_autofree orr_node *nodes = g_new(orr_node, layers);
    g_autofree const char **wiring = g_new0(const char *, 4 * layers);
    for (size_t i = 0; i < layers; i++) {
        for (size_t port = 0; port < 3; port++)
            wiring[4 * i + port] = values[2 * i + port].name;
        nodes[i] = (orr_node){.id = wiring[4 * i], .operation = &layer, .values = &wiring[4 * i]};
    }
    orr_model model = {.values = values,
                       .value_count = 2 * layers + 1,
                       .nodes = nodes,
                       .node_count = layers,
                       .outputs = &(orr_output){.value = values[2 * layers].name},
                       .output_count = 1,
                       .max_tokens = 64,
                       .page_tokens = 16};
    orr_admission admission = {.capacity_bytes = 1 << 30,
                               .sequences = BATCH,
                               .queue_depth = 1,
                               .step_tokens = 512,
                               .cancel_steps = 1};
    orr_reuse reuse = {.lanes = 1, .buckets = &(orr_bucket){BATCH, BATCH, 64}, .bucket_count = 1};

    Server server = {.requests = requests};
    must(&server, orr_create(NULL, &server.sim));
    must(&server, orr_define(server.sim, &(orr_kernel){.name = "layer", .fixed_ns = 1000}));
    must(&server,
         orr_engine_create(server.sim,
                           &(orr_engine_options){.providers = &provider, .provider_count = 1},
                           &server.engine));
    must(&server,
         orr_plan_create(server.engine, &model,
                         &(orr_policy){.admission = &admission, .reuse = &reuse}, &server.plan));
    return server;
}

static void close_server(Server *server)
{
    orr_engine_destroy(server->engine);
    orr_destroy(server->sim);
}

/* Each batch of requests gets one eager prefill and two replayed decodes. */
static void serve(void *data)
{
    Server *server = data;
    orr_participant batch[BATCH];
    orr_step step = {.participants = batch,
                     .participant_count = BATCH,
                     .inputs = &(orr_tensor){0},
                     .input_count = 1};
    for (int served = 0; served < server->requests; served += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            batch[i].tokens = 8 + (uint32_t)(served + i) % 41;
            must(server, orr_request_admit(server->engine, server->plan, NULL, &batch[i].request));
        }
        for (int round = 0; round < 3; round++) {
            orr_job job;
            must(server, orr_job_submit(server->engine, server->plan, &step, &job));
            must(server, orr_job_wait(server->engine, job));
            must(server, orr_job_release(server->engine, job));
            for (int i = 0; i < BATCH; i++)
                batch[i].tokens = 1;
        }
        for (int i = 0; i < BATCH; i++)
            must(server, orr_request_release(server->engine, batch[i].request));
    }
}

static double peak_mb(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

BENCH(serving)
{
    Server old = open_server(4, REQUESTS / 20);
    serve(&old);
    double early_mb = peak_mb();
    for (int round = 1; round < 20; round++)
        serve(&old);
    bench_row("memory from 5,000 to 100,000 requests", peak_mb() - early_mb, "MB more",
              BENCH_AT_MOST, 1);

    Server fresh = open_server(4, old.requests = 2000);
    BenchWork late = BENCH_FUNCTION(serve, &old);
    BenchWork first = BENCH_FUNCTION(serve, &fresh);
    bench_race(&late, &first, 5);
    bench_row("a step after 100,000 requests", late.seconds / first.seconds, "x the first ones",
              BENCH_AT_MOST, 1.25);
    close_server(&fresh);
    close_server(&old);
}

BENCH(plans)
{
    Server large = open_server(1000, 10 * BATCH);
    Server small = open_server(100, 100 * BATCH);
    BenchWork many = BENCH_FUNCTION(serve, &large);
    BenchWork few = BENCH_FUNCTION(serve, &small);
    bench_race(&many, &few, 5);
    bench_row("a node in a step of 1,000", many.seconds / few.seconds, "x one in a step of 100",
              BENCH_AT_MOST, 1.5);
    bench_row("a node in a step of 100", few.seconds * 1e6 / (100 * 3 * 100), "us", BENCH_NO_TARGET,
              0);
    close_server(&small);
    close_server(&large);
}
