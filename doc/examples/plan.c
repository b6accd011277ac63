/* The smallest plan: two nodes that each add the same weight. It prints "21 42". */
#include <orrery-plan.h>
#include <stdio.h>

#define PAIR .signature = {.type = ORR_U8, .shape = {2}}

static const orr_port ports[] = {{PAIR, ORR_READ}, {PAIR, ORR_READ}, {PAIR, ORR_WRITE}};
static const orr_operation add = {.id = "add", .ports = ports, .port_count = 3};
static const orr_provider adder = {.id = "adder", .operation = &add, .kernel = "add_u8"};

static const uint8_t weight[] = {10, 20};
static const orr_value values[] = {
    {PAIR, .name = "x", .role = ORR_ROLE_INPUT},
    {PAIR, .name = "w", .role = ORR_ROLE_WEIGHT, .data = weight},
    {PAIR, .name = "h"},
    {PAIR, .name = "y"},
};
static const char *const wiring[][4] = {{"x", "w", "h"}, {"h", "w", "y"}};
static const orr_node nodes[] = {
    {.id = "first", .operation = &add, .values = wiring[0]},
    {.id = "second", .operation = &add, .values = wiring[1]},
};
static const orr_output output = {.value = "y"};
static const orr_model model = {.values = values,
                                .value_count = 4,
                                .nodes = nodes,
                                .node_count = 2,
                                .outputs = &output,
                                .output_count = 1};

int main(void)
{
    orr_sim *sim;
    orr_engine *engine = NULL;
    orr_plan plan;
    orr_job job;
    uint8_t bytes[] = {1, 2};
    orr_engine_options options = {.providers = &adder, .provider_count = 1};
    orr_step step = {.inputs = &(orr_tensor){.data = bytes}, .input_count = 1};

    bool failed = orr_create(NULL, &sim) || orr_engine_create(sim, &options, &engine) ||
                  orr_plan_create(engine, &model, NULL, &plan) ||
                  orr_job_submit(engine, plan, &step, &job) || orr_job_wait(engine, job) ||
                  orr_job_read(engine, job, 0, bytes, sizeof bytes);
    if (failed)
        fprintf(stderr, "plan: %s\n", orr_last_error(sim)->message);
    else
        printf("%d %d\n", bytes[0], bytes[1]);

    orr_engine_destroy(engine); /* with its plan and its job */
    orr_destroy(sim);
    return failed;
}
