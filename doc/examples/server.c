/* A continuous-batching server for a synthetic language model. Requests arrive at seeded times and
 * are admitted while there are pages for them. A prompt runs eagerly; then its request joins the
 * decode step, which is replayed.
 *
 *     server [replay|eager] [RUN.db]
 *     orrery query RUN.db "$(cat server.sql)"
 */
#include <orrery-plan.h>
#include <stdio.h>
#include <string.h>

enum {
    REQUESTS = 24,
    LAYERS = 4,
    WIDTH = 1024,
    MAX_BATCH = 8,
    MAX_TOKENS = 256,
    RETRIES = 2
};

typedef struct {
    char name[24];
    int64_t arrival_ns;
    uint32_t prompt_tokens, answer_tokens, produced;
    orr_request request; /* none before it arrives, and after it has left */
} Client;

typedef struct {
    orr_sim *sim;
    orr_engine *engine;
    orr_plan plan;
    Client clients[REQUESTS];
    int arrived, served, dropped;
} Server;

/* ---- The model: each layer reads the one before, its weight and its cache of keys ---- */

static const orr_port ports[] = {
    {.signature = {ORR_F16, ORR_PER_TOKEN, {WIDTH}}, .access = ORR_READ},
    {.signature = {ORR_F16, ORR_EXACT, {WIDTH, WIDTH}}, .access = ORR_READ},
    {.signature = {ORR_F16, ORR_PER_TOKEN, {2, WIDTH}}, .access = ORR_READ_WRITE, .paged = true},
    {.signature = {ORR_F16, ORR_PER_TOKEN, {WIDTH}}, .access = ORR_WRITE},
};
static const orr_operation layer = {.id = "layer", .ports = ports, .port_count = 4};
static const orr_workspace page_table = {.sequence_bytes = 64};
static const orr_provider fused_layer = {
    .id = "fused_layer", .operation = &layer, .binding = &page_table, .encode_ns = 20000};
static const orr_kernel kernel = {.name = "fused_layer", .fixed_ns = 25000, .token_ns = 300};

static const char *const wiring[LAYERS][5] = {{"h0", "w0", "kv0", "h1"},
                                              {"h1", "w1", "kv1", "h2"},
                                              {"h2", "w2", "kv2", "h3"},
                                              {"h3", "w3", "kv3", "h4"}};
static const char *const node_ids[LAYERS] = {"layer0", "layer1", "layer2", "layer3"};

/* ---- The policy: a request takes all its pages at once, and one bucket covers every decode ----
 */

static const orr_admission admission = {.capacity_bytes = 16 << 20,
                                        .sequences = MAX_BATCH,
                                        .queue_depth = REQUESTS,
                                        .step_tokens = MAX_TOKENS,
                                        .cancel_steps = 1,
                                        .whole_input = true};
static const orr_bucket decode = {.sequences = MAX_BATCH, .tokens = MAX_BATCH, .pages = 128};
static const orr_reuse reuse = {.lanes = 1, .buckets = &decode, .bucket_count = 1};

static orr_status prepare(Server *server, bool replay)
{
    static const orr_role roles[] = {ORR_ROLE_INPUT, ORR_ROLE_WEIGHT, ORR_ROLE_STATE,
                                     ORR_ROLE_RESULT};
    orr_value values[1 + 3 * LAYERS];
    orr_node nodes[LAYERS];
    size_t count = 0;
    for (int i = 0; i < LAYERS; i++) {
        nodes[i] = (orr_node){.id = node_ids[i], .operation = &layer, .values = wiring[i]};
        for (int port = i ? 1 : 0; port < 4; port++) /* a later input is an earlier result */
            values[count++] = (orr_value){
                .name = wiring[i][port], .role = roles[port], .signature = ports[port].signature};
    }
    orr_model model = {.name = "model",
                       .values = values,
                       .value_count = count,
                       .nodes = nodes,
                       .node_count = LAYERS,
                       .outputs = &(orr_output){.value = wiring[LAYERS - 1][3]},
                       .output_count = 1,
                       .max_tokens = MAX_TOKENS,
                       .page_tokens = 16};
    orr_policy policy = {.admission = &admission, .reuse = replay ? &reuse : NULL};
    orr_engine_options options = {.providers = &fused_layer, .provider_count = 1};

    orr_status status = orr_define(server->sim, &kernel);
    if (status == ORR_OK)
        status = orr_engine_create(server->sim, &options, &server->engine);
    if (status == ORR_OK)
        status = orr_plan_create(server->engine, &model, &policy, &server->plan);
    return status;
}

/* ---- Clients ---- */

static uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % limit;
}

static void invent_clients(Server *server, uint64_t seed)
{
    int64_t time_ns = orr_now(server->sim);
    for (int i = 0; i < REQUESTS; i++) {
        Client *client = &server->clients[i];
        snprintf(client->name, sizeof client->name, "client%d", i);
        time_ns += random_below(&seed, 600000);
        client->arrival_ns = time_ns;
        client->prompt_tokens = 16 + random_below(&seed, 200);
        client->answer_tokens = 4 + random_below(&seed, 20);
    }
}

static void dismiss(Server *server, Client *client, bool served)
{
    if (served) {
        server->served++;
    } else {
        fprintf(stderr, "%s dropped: %s\n", client->name, orr_last_error(server->sim)->message);
        server->dropped++;
    }
    if (client->request.id)
        orr_request_release(server->engine, client->request); /* admits whoever now fits */
    client->request = (orr_request){0};
}

static void admit_arrivals(Server *server)
{
    while (server->arrived < REQUESTS &&
           server->clients[server->arrived].arrival_ns <= orr_now(server->sim)) {
        Client *client = &server->clients[server->arrived++];
        orr_request_options need = {.tokens = client->prompt_tokens + client->answer_tokens};
        orr_note(server->sim, "arrival", client->name, NULL, client->arrival_ns);
        if (orr_request_admit(server->engine, server->plan, &need, &client->request) != ORR_OK)
            dismiss(server, client, false);
    }
}

/* ---- Steps ---- */

/* The next step's clients: the oldest whose prompt has not run, else all that are decoding. */
static size_t choose(Server *server, Client **batch)
{
    size_t count = 0;
    for (Client *client = server->clients; client < server->clients + server->arrived; client++) {
        orr_request_info info = {0};
        if (!client->request.id ||
            orr_request_describe(server->engine, client->request, &info) != ORR_OK ||
            info.state != ORR_REQUEST_ADMITTED)
            continue;
        if (client->produced == 0) {
            batch[0] = client;
            return 1;
        }
        batch[count++] = client;
    }
    return count;
}

static orr_status run(Server *server, const orr_step *step)
{
    orr_job job;
    orr_status status = orr_job_submit(server->engine, server->plan, step, &job);
    for (int i = 0; i < RETRIES && status == ORR_NOT_SUBMITTED; i++)
        status = orr_job_submit(server->engine, server->plan, step, &job);
    if (status != ORR_OK)
        return status;
    status = orr_job_wait(server->engine, job); /* a real server would now sample its output */
    orr_job_release(server->engine, job);
    if (status == ORR_INDETERMINATE)
        orr_engine_control(server->engine, ORR_ENGINE_RECOVER);
    return status;
}

/* Gives each client one more token. A failure drops these clients, and the others go on. */
static void advance(Server *server, Client **batch, size_t count)
{
    bool prefill = batch[0]->produced == 0;
    orr_participant participants[MAX_BATCH];
    for (size_t i = 0; i < count; i++)
        participants[i] =
            (orr_participant){batch[i]->request, prefill ? batch[i]->prompt_tokens : 1};
    orr_step step = {.participants = participants,
                     .participant_count = count,
                     .inputs = &(orr_tensor){0}, /* zeros stand for the embedded tokens */
                     .input_count = 1,
                     .path = prefill ? ORR_PATH_EAGER_ONLY : ORR_PATH_ADAPTIVE};

    orr_scope_begin(server->sim, prefill ? "prefill" : "decode", !prefill);
    bool succeeded = run(server, &step) == ORR_OK;
    orr_scope_end(server->sim);

    for (size_t i = 0; i < count; i++) {
        if (succeeded)
            orr_note(server->sim, "token", batch[i]->name, NULL, ++batch[i]->produced);
        if (!succeeded || batch[i]->produced == batch[i]->answer_tokens)
            dismiss(server, batch[i], succeeded);
    }
}

static void serve(Server *server)
{
    for (;;) {
        admit_arrivals(server);
        Client *batch[MAX_BATCH];
        size_t count = choose(server, batch);
        if (count > 0)
            advance(server, batch, count);
        else if (server->arrived < REQUESTS)
            orr_think(server->sim,
                      server->clients[server->arrived].arrival_ns - orr_now(server->sim));
        else
            return;
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "replay";
    if (argc > 3 || (strcmp(mode, "replay") != 0 && strcmp(mode, "eager") != 0)) {
        fputs("usage: server [replay|eager] [RUN.db]\n", stderr);
        return 2;
    }
    Server server = {0};
    orr_options options = {.device = "h100", .database = argc > 2 ? argv[2] : NULL, .strict = true};
    orr_status status = orr_create(&options, &server.sim);
    if (status == ORR_OK)
        status = prepare(&server, strcmp(mode, "replay") == 0);
    if (status == ORR_OK) {
        invent_clients(&server, 1);
        serve(&server);
        printf("%d served and %d dropped in %lld us\n", server.served, server.dropped,
               (long long)orr_now(server.sim) / 1000);
    }
    orr_engine_destroy(server.engine);
    if (status == ORR_OK)
        status = orr_shutdown(server.sim);
    if (status != ORR_OK)
        fprintf(stderr, "server: %s\n", orr_last_error(server.sim)->message);
    orr_destroy(server.sim);
    return status != ORR_OK;
}
