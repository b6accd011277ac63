/* Lowering a step: its pages, its lane and buffers, its program, and its submission. */
#include "sim/plan/lower.h"

#include "sim/plan/encode.h"
#include "sim/plan/step.h"

#include <string.h>

/* ---- Pages ---- */

static orr_status take_pages(OrrLowering *lowering)
{
    const OrrJob *job = lowering->job;
    OrrLedger *ledger = &lowering->plan->ledger;
    for (size_t i = 0; i < job->work.participants; i++)
        if (job->members[i].request)
            lowering->held_pages[i] = job->members[i].request->claim.pages->len;
    for (size_t i = 0; i < job->work.participants; i++) {
        OrrRequest *request = job->members[i].request;
        uint32_t end = (request ? request->position : 0) + job->members[i].tokens;
        uint32_t pages = orr_ledger_pages_for(ledger, end);
        if (request)
            ORR_TRY(orr_ledger_grow(ledger, &request->claim, pages, lowering->problem));
        lowering->page_count += pages;
        lowering->furthest = MAX(lowering->furthest, end);
    }
    return ORR_OK;
}

/* Backwards, so that a retry gets the same pages. */
static void return_pages(OrrLowering *lowering)
{
    const OrrJob *job = lowering->job;
    for (size_t i = job->work.participants; i-- > 0;)
        if (job->members[i].request)
            orr_ledger_shrink(&lowering->plan->ledger, &job->members[i].request->claim,
                              lowering->held_pages[i]);
}

static void write_table(OrrLowering *lowering)
{
    const OrrJob *job = lowering->job;
    size_t count = job->work.participants;
    lowering->table_bytes = count * sizeof(orr_sequence) + lowering->page_count * sizeof(uint32_t);
    lowering->sequences = orr_copies_keep(lowering->temporary, g_malloc0(lowering->table_bytes));
    lowering->pages = (uint32_t *)(lowering->sequences + count);
    uint32_t first_page = 0;
    for (size_t i = 0; i < count; i++) {
        const OrrRequest *request = job->members[i].request;
        orr_sequence *sequence = &lowering->sequences[i];
        sequence->tokens = job->members[i].tokens;
        if (!request)
            continue;
        *sequence =
            (orr_sequence){sequence->tokens, request->position, request->claim.row, first_page};
        lowering->requests[i] = request->claim.id;
        uint32_t pages =
            orr_ledger_pages_for(&lowering->plan->ledger, sequence->position + sequence->tokens);
        for (uint32_t k = 0; k < pages; k++)
            lowering->pages[first_page++] = g_array_index(request->claim.pages, uint32_t, k);
    }
}

/* ---- Lane and program ---- */

/* The first usable lane with the fewest running jobs. */
static orr_status choose_lane(OrrLowering *lowering)
{
    OrrPlan *plan = lowering->plan;
    for (OrrLane *lane = plan->lanes; lane < plan->lanes + plan->lane_count; lane++)
        if (!lane->doubtful &&
            (!lowering->lane || lane->running.length < lowering->lane->running.length))
            lowering->lane = lane;
    if (lowering->lane)
        return ORR_OK;
    return ORR_REFUSE(lowering->problem, ORR_CONTRACT,
                      "every lane of plan '%.200s' has a job whose end nobody knows; use "
                      "ORR_ENGINE_RECOVER first",
                      plan->blueprint.name);
}

/* The key of a captured program (H4). The stream's id makes it unique to a plan and an epoch. */
static const char *program_key(const OrrLowering *lowering)
{
    OrrJob *job = lowering->job;
    const OrrBlueprint *blueprint = lowering->blueprint;
    orr_bucket bucket = lowering->plan->policy.reuse.buckets[job->bucket];
    GString *key = g_string_new(NULL);
    g_string_printf(key,
                    "plan=%.12s device=%.12s lane=%" G_GUINT64_FORMAT
                    " slot=%d bucket=%u,%u,%u layout=%.12s work=%u,%u",
                    blueprint->hash, lowering->plan->setup->device.fingerprint,
                    lowering->lane->stream.id, job->bucket, bucket.sequences, bucket.tokens,
                    bucket.pages, blueprint->layout, job->work.participants, job->work.tokens);
    if (blueprint->dynamic)
        g_string_append_printf(key, " dynamic=%u,%u", job->work.tokens, lowering->furthest);
    return orr_copies_keep(job->copies, g_string_free(key, FALSE));
}

static orr_status choose_program(OrrLowering *lowering)
{
    OrrJob *job = lowering->job;
    OrrPlan *plan = lowering->plan;
    orr_bucket size = {job->work.participants, job->work.tokens, (uint32_t)lowering->page_count};
    job->bucket = orr_policy_bucket(&plan->policy, size);
    if (job->bucket >= 0 && job->path != ORR_PATH_EAGER_ONLY &&
        lowering->blueprint->segments->len) {
        job->program = program_key(lowering);
        job->replayed = g_hash_table_contains(plan->programs, job->program);
        job->captured = !job->replayed && job->path == ORR_PATH_ADAPTIVE && !plan->engine->sealed &&
                        g_hash_table_size(plan->programs) < plan->policy.reuse.max_programs;
    }
    if (job->path == ORR_PATH_REPLAY_WITH_BOUNDARIES && !lowering->blueprint->boundaries->len)
        return ORR_REFUSE(
            lowering->problem, ORR_NOT_SUBMITTED,
            "the step's `path` asks for boundaries, and no node is one; ask for replayed only");
    if (!job->wanted_program || (job->replayed && strcmp(job->wanted_program, job->program) == 0))
        return ORR_OK;
    return ORR_REFUSE(lowering->problem, ORR_CONTRACT,
                      "the step cannot replay '%.300s': its own key is '%s', which is %scaptured; "
                      "leave `program` out",
                      job->wanted_program, job->program ? job->program : "none",
                      job->replayed ? "" : "not ");
}

/* ---- Buffers ---- */

static orr_status allocate_step_buffers(OrrLowering *lowering)
{
    const GPtrArray *resources = lowering->blueprint->resources[ORR_HOME_STEP];
    for (size_t i = 0; i < resources->len; i++) {
        OrrStepBuffer *held = &lowering->job->buffers[i];
        uint64_t bytes;
        if (!held->storage)
            held->storage = lowering->plan->setup->default_storage;
        if (held->given)
            continue;
        ORR_TRY(orr_job_measure(lowering->job, resources->pdata[i], &bytes));
        ORR_TRY(orr_plan_allocate(lowering->plan, resources->pdata[i], bytes, held->storage,
                                  &held->buffer));
    }
    return ORR_OK;
}

static orr_status bind_use(OrrLowering *lowering, OrrUse use, orr_binding *out_argument)
{
    const OrrResource *resource = use.resource;
    *out_argument = (orr_binding){.access = use.access};
    if (resource->home == ORR_HOME_PLAN) {
        out_argument->buffer = lowering->plan->residents[resource->index].buffer;
        out_argument->bytes = lowering->plan->residents[resource->index].bytes;
        return ORR_OK;
    }
    ORR_TRY(orr_job_measure(lowering->job, resource, &out_argument->bytes));
    if (resource->home == ORR_HOME_LANE)
        return orr_lane_slot(lowering->plan, lowering->lane, lowering->job->bucket, resource,
                             out_argument->bytes, &out_argument->buffer);
    out_argument->buffer = lowering->job->buffers[resource->index].buffer;
    return ORR_OK;
}

static orr_status bind_all(OrrLowering *lowering)
{
    const GArray *uses = lowering->blueprint->uses;
    ORR_TRY(allocate_step_buffers(lowering));
    lowering->arguments = ORR_COPIES_NEW(lowering->temporary, orr_binding, uses->len);
    for (size_t i = 0; i < uses->len; i++)
        ORR_TRY(bind_use(lowering, g_array_index(uses, OrrUse, i), &lowering->arguments[i]));
    return ORR_OK;
}

/* ---- Submission ---- */

/* The device's catalogue may have been sealed; the step then just runs eagerly. */
static orr_status ask_for_capture(OrrLowering *lowering)
{
    const OrrBlueprint *blueprint = lowering->blueprint;
    OrrJob *job = lowering->job;
    orr_capture capture = {.program = job->program,
                           .segments = (const orr_node_range *)blueprint->segments->data,
                           .segment_count = blueprint->segments->len,
                           .rebound_nodes = (const uint32_t *)blueprint->rebound->data,
                           .rebound_count = blueprint->rebound->len,
                           .work = job->work};
    orr_status status = orr_encode_capture(lowering->sim, lowering->lane->stream, &capture);
    if (status != ORR_CONTRACT)
        return status;
    lowering->plan->engine->sealed = true;
    job->captured = false;
    return ORR_OK;
}

static orr_status record(OrrLowering *lowering)
{
    orr_status status = orr_lowering_encode(lowering);
    if (status == ORR_OK && lowering->job->captured)
        status = ask_for_capture(lowering);
    if (status == ORR_OK && lowering->encode_ns)
        status = orr_think(lowering->sim, lowering->encode_ns);
    if (status != ORR_OK)
        orr_discard(lowering->sim, lowering->lane->stream);
    return status;
}

static orr_status submit(OrrLowering *lowering)
{
    OrrJob *job = lowering->job;
    const GArray *boundaries = lowering->blueprint->boundaries;
    orr_batch batch = {.label = lowering->blueprint->name,
                       .path = job->path,
                       .timing = job->timing,
                       .requests = lowering->requests,
                       .request_count = job->work.participants};
    if (job->path == ORR_PATH_REPLAY_WITH_BOUNDARIES) {
        batch.boundaries = (const uint32_t *)boundaries->data;
        batch.boundary_count = boundaries->len;
    }
    orr_status status = orr_submit(lowering->sim, lowering->lane->stream, &batch, &job->fence);
    if (job->fence.id || status == ORR_INDETERMINATE)
        job->lane = lowering->lane;
    return status;
}

/* Advances requests and the plan, only once the batch may have run: a retry starts afresh (M5). */
static void commit(OrrLowering *lowering)
{
    OrrJob *job = lowering->job;
    OrrPlan *plan = lowering->plan;
    for (size_t i = 0; i < job->work.participants; i++) {
        OrrRequest *request = job->members[i].request;
        if (!request)
            continue;
        request->position += job->members[i].tokens;
        request->running++;
        request->last_job = job->id;
    }
    if (job->captured && job->fence.id)
        g_hash_table_add(plan->programs, g_strdup(job->program));
    plan->spoiled = false;
    plan->steps++;
}

static orr_status lower(OrrLowering *lowering)
{
    ORR_TRY(take_pages(lowering));
    write_table(lowering);
    ORR_TRY(choose_lane(lowering));
    ORR_TRY(choose_program(lowering));
    ORR_TRY(bind_all(lowering));
    ORR_TRY(record(lowering));
    return submit(lowering);
}

orr_status orr_job_lower(OrrJob *job)
{
    OrrPlan *plan = job->plan;
    g_autoptr(GPtrArray) temporary = orr_copies_new();
    OrrLowering lowering = {.job = job,
                            .plan = plan,
                            .blueprint = &plan->blueprint,
                            .sim = plan->engine->sim,
                            .problem = &plan->engine->problem,
                            .temporary = temporary,
                            .requests = ORR_COPIES_NEW(temporary, uint64_t, job->work.participants),
                            .held_pages =
                                ORR_COPIES_NEW(temporary, uint32_t, job->work.participants)};
    orr_status status = lower(&lowering);
    if (job->lane) {
        commit(&lowering);
    } else {
        return_pages(&lowering);
        /* The device's catalogue may have been cleared. If so, the next attempt captures again. */
        if (job->replayed && status == ORR_CONTRACT && !job->wanted_program)
            g_hash_table_remove(plan->programs, job->program);
        job->captured = job->replayed = false;
    }
    if (!job->captured && !job->replayed)
        job->program = NULL;
    return status;
}
