/* Checking a step's participants and inputs, and copying them into a job. */
#include "sim/plan/step.h"

#include <string.h>

orr_status orr_job_measure(const OrrJob *job, const OrrResource *resource, uint64_t *out_bytes)
{
    return orr_resource_measure(resource, job->work.participants, job->work.tokens, out_bytes,
                                &job->plan->engine->problem);
}

/* ---- Participants ---- */

static orr_status check_member(const OrrMember *member, OrrProblem *problem)
{
    static const struct {
        orr_status kind;
        const char *why;
    } refusals[] = {
        [ORR_REQUEST_DEFERRED] = {ORR_REJECTED, "is deferred; leave it out until it is admitted"},
        [ORR_REQUEST_CANCELLED] = {ORR_REJECTED, "was cancelled; leave it out"},
        [ORR_REQUEST_FAILED] = {ORR_UNWRITTEN, "was in a step that failed; release it"},
    };
    const OrrRequest *request = member->request;
    const OrrClaim *claim = &request->claim;
    uint32_t max_tokens = request->plan->blueprint.state.max_tokens;
    if (claim->state != ORR_REQUEST_ADMITTED)
        orr_problem_set(problem, refusals[claim->state].kind, 0, 0,
                        "request %" G_GUINT64_FORMAT " %s", claim->id, refusals[claim->state].why);
    else if (member->tokens > max_tokens - request->position)
        orr_problem_set(problem, ORR_PLAN, 0, 0,
                        "request %" G_GUINT64_FORMAT " would have %" G_GUINT64_FORMAT
                        " tokens, and the model's `max_tokens` is %u; end it sooner, or raise that",
                        claim->id, (uint64_t)request->position + member->tokens, max_tokens);
    else
        return ORR_OK;
    problem->error.request = claim->id;
    return problem->error.kind;
}

orr_status orr_job_check_members(OrrJob *job)
{
    orr_requests_check_cancellation(job->plan);
    for (size_t i = 0; i < job->work.participants; i++)
        if (job->members[i].request)
            ORR_TRY(check_member(&job->members[i], &job->plan->engine->problem));
    return ORR_OK;
}

static orr_status read_member(OrrPlan *plan, orr_participant participant, GHashTable *seen,
                              OrrMember *out_member)
{
    orr_engine *engine = plan->engine;
    OrrProblem *problem = &engine->problem;
    out_member->tokens = MAX(participant.tokens, 1);
    if (!participant.request.id) {
        if (plan->policy.admits || plan->blueprint.state.fixed_bytes ||
            plan->blueprint.state.page_bytes)
            return ORR_REFUSE(problem, ORR_INVALID,
                              "a plan with state or admission needs a `request`; admit one first");
        if (out_member->tokens > plan->blueprint.state.max_tokens)
            return ORR_REFUSE(problem, ORR_PLAN,
                              "it has more `tokens` than the model's `max_tokens`; give fewer");
        return orr_plan_require_current(plan);
    }
    OrrRequest *request;
    ORR_TRY(orr_handles_find(&engine->requests, participant.request.id, participant.request.owner,
                             ORR_FREED, &request, problem));
    if (request->plan != plan)
        return ORR_REFUSE(problem, ORR_FOREIGN,
                          "its request was admitted to another plan; submit it there");
    if (!g_hash_table_add(seen, request))
        return ORR_REFUSE(problem, ORR_INVALID, "its request is in the step twice; name it once");
    out_member->request = g_rc_box_acquire(request);
    return ORR_OK;
}

static orr_status read_members(OrrJob *job, const orr_step *step, OrrProblem *problem)
{
    static const orr_participant anyone = {0};
    ORR_TRY(
        orr_require_list(step->participants, step->participant_count, "`participants`", problem));
    const orr_participant *participants = step->participant_count ? step->participants : &anyone;
    job->work.participants = (uint32_t)MAX(step->participant_count, 1);
    job->members = ORR_COPIES_NEW(job->copies, OrrMember, job->work.participants);

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t tokens = 0;
    for (size_t i = 0; i < job->work.participants; i++) {
        if (read_member(job->plan, participants[i], seen, &job->members[i]) != ORR_OK)
            return orr_problem_locate(problem, "participant", i);
        tokens += job->members[i].tokens;
    }
    uint32_t limit = job->plan->policy.admission.step_tokens;
    if (tokens > limit)
        return ORR_REFUSE(problem, ORR_REJECTED,
                          "the step has %" G_GUINT64_FORMAT " tokens, and `step_tokens` is %u; "
                          "split it",
                          tokens, limit);
    job->work.tokens = (uint32_t)tokens;
    return ORR_OK;
}

/* ---- Inputs ---- */

static orr_status adopt_buffer(const OrrJob *job, const OrrTerminal *wanted,
                               const orr_tensor *input, OrrProblem *problem)
{
    if (job->borrows)
        return ORR_REFUSE(problem, ORR_UNSUPPORTED,
                          "a step that borrows takes host data only; clear `borrow`");
    if (input->data)
        return ORR_REFUSE(problem, ORR_INVALID, "it has both `data` and `buffer`; give one");
    for (const orr_tensor *other = job->inputs; other < input; other++)
        if (other->buffer.id == input->buffer.id)
            return ORR_REFUSE(problem, ORR_INVALID,
                              "its buffer is also another input's; give each its own");

    orr_buffer_info info = {0};
    ORR_TRY(orr_buffer_describe(job->plan->engine->sim, input->buffer, &info));
    if (info.device != job->plan->setup->device.ordinal)
        return ORR_REFUSE(problem, ORR_FOREIGN, "its buffer is on another device; copy it first");
    if (info.bytes != input->bytes || (info.type && info.type != wanted->signature.type))
        return ORR_REFUSE_SIZES(problem, ORR_INVALID, input->bytes, info.bytes,
                                "its buffer must hold %s, which is %" G_GUINT64_FORMAT
                                " bytes in this step",
                                orr_signature_text(&wanted->signature).text, input->bytes);
    if (info.alignment < wanted->resource->size.alignment)
        return ORR_REFUSE(problem, ORR_PLAN,
                          "its operation needs a buffer with an `alignment` of %" G_GUINT64_FORMAT,
                          wanted->resource->size.alignment);
    if (!orr_plan_adopt(job->plan, input->buffer))
        return ORR_REFUSE(problem, ORR_BUSY,
                          "its buffer belongs to a job or a plan; take it out of its bundle first, "
                          "or give a copy");
    return ORR_OK;
}

/* An input may leave out its type, or its shape and scale. */
static bool agrees(orr_signature given, const orr_signature *wanted)
{
    if (given.type && given.type != wanted->type)
        return false;
    given.type = wanted->type;
    return !given.shape[0] || orr_signature_equal(&given, wanted);
}

/* Checks an input, then takes over its buffer, or copies or borrows its host data (K1, K7). */
static orr_status adopt_input(OrrJob *job, const OrrTerminal *wanted, orr_tensor *input,
                              OrrProblem *problem)
{
    uint64_t bytes;
    ORR_TRY(orr_job_measure(job, wanted->resource, &bytes));
    const orr_storage_class *storage = orr_setup_storage(job->plan->setup, input->storage);
    if (!storage)
        return ORR_REFUSE(problem, ORR_UNSUPPORTED,
                          "engine '%s' declares no storage '%.200s'; name one of its classes",
                          job->plan->setup->name, input->storage);
    if (!agrees(input->signature, &wanted->signature) || (input->bytes && input->bytes != bytes))
        return ORR_REFUSE_SIZES(problem, ORR_INVALID, bytes, input->bytes,
                                "it must be %s, which is %" G_GUINT64_FORMAT " bytes in this step",
                                orr_signature_text(&wanted->signature).text, bytes);
    input->bytes = bytes;
    if (input->buffer.id)
        ORR_TRY(adopt_buffer(job, wanted, input, problem));

    if (input->data && !job->borrows) {
        void *copy = g_try_malloc(bytes);
        if (!copy)
            return ORR_REFUSE_SIZES(
                problem, ORR_OOM, bytes, 0,
                "the host has no room to copy it; `borrow` it, or give a buffer");
        input->data = memcpy(orr_copies_keep(job->copies, copy), input->data, bytes);
    }
    job->buffers[wanted->resource->index] = (OrrStepBuffer){
        .buffer = input->buffer, .storage = storage, .given = input->buffer.id != 0};
    return ORR_OK;
}

static orr_status read_inputs(OrrJob *job, const orr_step *step, OrrProblem *problem)
{
    const OrrBlueprint *blueprint = &job->plan->blueprint;
    if (step->input_count != blueprint->input_count)
        return ORR_REFUSE(problem, ORR_INVALID,
                          "the step has %zu `inputs`, and the model has %zu; give one for each",
                          step->input_count, blueprint->input_count);
    job->inputs = ORR_COPIES_NEW(job->copies, orr_tensor, step->input_count);
    for (size_t i = 0; i < step->input_count; i++) {
        const OrrTerminal *wanted = &blueprint->inputs[i];
        ORR_TRY(orr_require_item(step->inputs, i, &job->inputs[i], sizeof(orr_tensor), "an input",
                                 problem));
        ORR_TRY(orr_within("input", wanted->name,
                           adopt_input(job, wanted, &job->inputs[i], problem), problem));
    }
    return ORR_OK;
}

static orr_status check_lazy_outputs(const OrrJob *job, OrrProblem *problem)
{
    const OrrBlueprint *blueprint = &job->plan->blueprint;
    for (size_t i = 0; i < blueprint->output_count; i++) {
        const OrrTerminal *output = &blueprint->outputs[i];
        orr_output range = output->range;
        uint64_t bytes;
        ORR_TRY(orr_job_measure(job, output->resource, &bytes));
        if (range.count && range.first + (range.count - 1) * range.stride >=
                               bytes / orr_type_bytes(output->signature.type))
            return ORR_REFUSE(problem, ORR_PLAN,
                              "output '%.200s' reaches past its value in so small a step; give it "
                              "more tokens or participants",
                              output->name);
    }
    return ORR_OK;
}

orr_status orr_job_read_step(OrrJob *job, const orr_step *step)
{
    static const orr_step defaults = {0};
    OrrProblem *problem = &job->plan->engine->problem;
    step = step ? step : &defaults;
    ORR_TRY(orr_require_input(step, sizeof *step, "`step`", problem));
    ORR_TRY(orr_require_enum(step->path, ORR_PATH_REPLAY_WITH_BOUNDARIES, "`path`", problem));
    ORR_TRY(orr_require_enum(step->timing, ORR_TIMING_VERIFICATION, "`timing`", problem));
    job->path = step->path;
    job->timing = step->timing;
    job->wanted_program = orr_copies_text(job->copies, step->program);
    job->borrows = step->borrow;
    ORR_TRY(read_members(job, step, problem));
    ORR_TRY(read_inputs(job, step, problem));
    ORR_TRY(check_lazy_outputs(job, problem));
    return orr_job_check_members(job);
}
