/* What a job that has ended holds for its caller (K8-K10). */
#include "sim/plan/bundle.h"

#include "sim/plan/step.h"

#include <string.h>

static void open_bundle(OrrJob *job, size_t count)
{
    job->bundle = ORR_COPIES_NEW(job->copies, OrrBundled, count);
    job->tensors = ORR_COPIES_NEW(job->copies, const orr_tensor *, count);
}

/* Moves a terminal's buffer into the bundle; or, for an input that stays on the host, its data. */
static OrrBundled *pack(OrrJob *job, const OrrTerminal *terminal, const orr_tensor *on_host)
{
    const OrrSetup *setup = job->plan->setup;
    OrrStepBuffer *held = &job->buffers[terminal->resource->index];
    OrrBundled *item = &job->bundle[job->bundle_count];
    job->tensors[job->bundle_count++] = &item->tensor;
    *item = (OrrBundled){.terminal = terminal,
                         .storage = held->storage,
                         .tensor = {.size = sizeof(orr_tensor),
                                    .signature = terminal->signature,
                                    .storage = held->storage->name,
                                    .engine = setup->name,
                                    .device = setup->device.ordinal,
                                    .family = held->storage->family,
                                    .domain = held->storage->domain}};
    orr_job_measure(job, terminal->resource, &item->tensor.bytes); /* as it did at submission */
    if (on_host) {
        item->tensor.data = on_host->data;
        item->tensor.borrowed = job->borrows;
    } else {
        item->tensor.buffer = held->buffer;
        item->tensor.event_domain = job->lane ? job->lane->stream : (orr_stream){0};
        held->buffer = (orr_buffer){0};
    }
    return item;
}

static void free_step_buffers(OrrJob *job, bool given_too)
{
    for (size_t i = 0; i < job->plan->blueprint.resources[ORR_HOME_STEP]->len; i++) {
        OrrStepBuffer *held = &job->buffers[i];
        if (held->given && !given_too)
            orr_plan_disown(job->plan, &held->buffer);
        orr_plan_free(job->plan, &held->buffer);
    }
}

void orr_bundle_outputs(OrrJob *job)
{
    const OrrBlueprint *blueprint = &job->plan->blueprint;
    open_bundle(job, blueprint->output_count);
    for (size_t i = 0; i < blueprint->output_count; i++) {
        const OrrTerminal *output = &blueprint->outputs[i];
        bool borrowed = job->borrows && output->input >= 0;
        OrrBundled *item = pack(job, output, borrowed ? &job->inputs[output->input] : NULL);
        if (!output->range.count)
            continue;
        item->source_bytes = item->tensor.bytes;
        item->tensor.lazy = true;
        item->tensor.bytes = output->range.count * orr_type_bytes(output->signature.type);
        item->tensor.signature =
            (orr_signature){.type = output->signature.type, .shape = {output->range.count}};
    }
    free_step_buffers(job, true);
}

void orr_bundle_inputs(OrrJob *job)
{
    const OrrBlueprint *blueprint = &job->plan->blueprint;
    open_bundle(job, blueprint->input_count);
    for (size_t i = 0; i < blueprint->input_count; i++)
        pack(job, &blueprint->inputs[i], job->inputs[i].buffer.id ? NULL : &job->inputs[i]);
    free_step_buffers(job, true);
}

void orr_bundle_free(OrrJob *job, bool given_too)
{
    free_step_buffers(job, given_too);
    for (size_t i = 0; i < job->bundle_count; i++)
        orr_plan_free(job->plan, &job->bundle[i].tensor.buffer);
}

orr_status orr_bundle_copy_out(const OrrJob *job, const orr_tensor *tensor, void *to,
                               uint64_t bytes)
{
    if (tensor->buffer.id)
        return orr_download(job->plan->engine->sim,
                            &(orr_transfer){.buffer = tensor->buffer, .to = to, .bytes = bytes}, 1);
    if (tensor->data)
        memcpy(to, tensor->data, bytes);
    else
        memset(to, 0, bytes);
    return ORR_OK;
}

orr_status orr_bundle_materialize(const OrrJob *job, OrrBundled *item)
{
    orr_engine *engine = job->plan->engine;
    orr_tensor *tensor = &item->tensor;
    if (orr_switch_get(engine->sim, ORR_MATERIALIZE_FAILS))
        return ORR_REFUSE(&engine->problem, ORR_DISPATCH,
                          "output '%.200s' cannot be materialized: an injected fault",
                          item->terminal->name);
    g_autofree char *elements = g_try_malloc(item->source_bytes);
    if (!elements)
        return ORR_REFUSE_SIZES(&engine->problem, ORR_OOM, item->source_bytes, 0,
                                "the host has no room to gather output '%.200s'",
                                item->terminal->name);
    ORR_TRY(orr_bundle_copy_out(job, tensor, elements, item->source_bytes));
    orr_output range = item->terminal->range;
    uint64_t each = orr_type_bytes(tensor->signature.type);
    for (uint64_t i = 0; i < range.count; i++)
        memmove(elements + i * each, elements + (range.first + i * range.stride) * each, each);

    orr_transfer upload = {.from = elements, .bytes = tensor->bytes};
    ORR_TRY(orr_plan_allocate(job->plan, item->terminal->resource, tensor->bytes, item->storage,
                              &upload.buffer));
    orr_status status = orr_upload(engine->sim, &upload, 1);
    orr_plan_free(job->plan, status == ORR_OK ? &tensor->buffer : &upload.buffer);
    ORR_TRY(status);
    tensor->buffer = upload.buffer;
    tensor->event_domain = job->lane->stream;
    tensor->data = NULL;
    tensor->lazy = tensor->borrowed = false;
    return ORR_OK;
}
