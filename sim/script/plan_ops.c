/* Ops on plans. */
#include "sim/script/plan_ops.h"

#include "sim/plan/operation.h"

static void retire_plan(OrrScript *script G_GNUC_UNUSED, void *record)
{
    const OrrEngineThing *plan = record;
    if (orr_engine_thing_is_live(plan))
        orr_plan_release(plan->engine->handle, (orr_plan){plan->id});
}

const OrrNamespace orr_plan_names = {"plan", sizeof(OrrEngineThing), retire_plan};

/* Adds the value's size to `bytes`. One that has none is left for the library to refuse. */
static orr_value value_of(OrrScript *script, const OrrArg *object, double *bytes)
{
    const OrrArg *list = orr_arg(object, "parts");
    orr_part *parts = ORR_SCRATCH(script, orr_part, list->count);
    for (size_t i = 0; i < list->count; i++)
        parts[i] = (orr_part){orr_arg(&list->items[i], "name")->text,
                              orr_arg(&list->items[i], "first")->number,
                              orr_arg(&list->items[i], "count")->number};
    const OrrArg *data = orr_arg(object, "data");
    orr_value value = {.name = orr_arg(object, "name")->text,
                       .role = orr_arg_u32(object, "role"),
                       .signature = orr_script_signature(script, object),
                       .in_place_of = orr_arg(object, "in_place_of")->text,
                       .format = orr_arg(object, "format")->text,
                       .parts = parts,
                       .part_count = list->count,
                       .checkpoint = orr_arg_flag(object, "checkpoint")};
    OrrProblem problem = {0};
    uint64_t size_bytes = 0;
    orr_signature_measure(&value.signature, &size_bytes, &problem);
    orr_problem_clear(&problem);
    if (data->count == size_bytes)
        value.data = data->data;
    else if (data->field && size_bytes)
        orr_script_refuse(script, "\"data\" has %zu bytes, but %s takes %" G_GUINT64_FORMAT,
                          data->count, orr_signature_text(&value.signature).text, size_bytes);
    *bytes += (double)size_bytes;
    return value;
}

static orr_model model_of(OrrScript *script, const OrrArg *line, double *bytes)
{
    const OrrArg *list = orr_arg(line, "values");
    orr_value *values = ORR_SCRATCH(script, orr_value, list->count);
    for (size_t i = 0; i < list->count; i++)
        values[i] = value_of(script, &list->items[i], bytes);

    list = orr_arg(line, "nodes");
    orr_node *nodes = ORR_SCRATCH(script, orr_node, list->count);
    for (size_t i = 0; i < list->count; i++)
        nodes[i] =
            (orr_node){.id = orr_arg(&list->items[i], "id")->text,
                       .operation = orr_script_operation(script, &list->items[i]),
                       .values = orr_script_texts(script, orr_arg(&list->items[i], "values"))};

    list = orr_arg(line, "outputs");
    orr_output *outputs = ORR_SCRATCH(script, orr_output, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const OrrArg *output = &list->items[i];
        outputs[i] =
            (orr_output){orr_arg(output, "value")->text, orr_arg(output, "count")->number,
                         orr_arg(output, "first")->number, orr_arg(output, "stride")->number};
    }
    return (orr_model){.name = orr_arg(line, "plan")->text,
                       .values = values,
                       .value_count = orr_arg(line, "values")->count,
                       .nodes = nodes,
                       .node_count = orr_arg(line, "nodes")->count,
                       .outputs = outputs,
                       .output_count = list->count,
                       .max_tokens = orr_arg_u32(line, "max_tokens"),
                       .page_tokens = orr_arg_u32(line, "page_tokens"),
                       .metadata = orr_script_texts(script, orr_arg(line, "metadata"))};
}

static const orr_admission *admission_of(OrrScript *script, const OrrArg *object)
{
    if (!object->field)
        return NULL;
    orr_admission *admission = ORR_SCRATCH(script, orr_admission, 1);
    *admission = (orr_admission){.capacity_bytes = orr_arg(object, "capacity_bytes")->number,
                                 .reserve_bytes = orr_arg(object, "reserve_bytes")->number,
                                 .sequences = orr_arg_u32(object, "sequences"),
                                 .queue_depth = orr_arg_u32(object, "queue_depth"),
                                 .step_tokens = orr_arg_u32(object, "step_tokens"),
                                 .cancel_steps = orr_arg_u32(object, "cancel_steps"),
                                 .whole_input = orr_arg_flag(object, "whole_input"),
                                 .never_defer = orr_arg_flag(object, "never_defer")};
    return admission;
}

static const orr_reuse *reuse_of(OrrScript *script, const OrrArg *object)
{
    if (!object->field)
        return NULL;
    const OrrArg *list = orr_arg(object, "buckets");
    orr_bucket *buckets = ORR_SCRATCH(script, orr_bucket, list->count);
    for (size_t i = 0; i < list->count; i++)
        buckets[i] = (orr_bucket){orr_arg_u32(&list->items[i], "sequences"),
                                  orr_arg_u32(&list->items[i], "tokens"),
                                  orr_arg_u32(&list->items[i], "pages")};
    orr_reuse *reuse = ORR_SCRATCH(script, orr_reuse, 1);
    *reuse = (orr_reuse){.lanes = orr_arg_u32(object, "lanes"),
                         .buckets = buckets,
                         .bucket_count = list->count,
                         .max_programs = orr_arg_u32(object, "max_programs"),
                         .exact_replay = orr_arg_flag(object, "exact_replay")};
    return reuse;
}

static orr_status run_plan_create(OrrScript *script, const OrrArg *line)
{
    OrrScriptEngine *engine = orr_script_engine(script, line);
    double value_bytes = 0;
    orr_model model = model_of(script, line, &value_bytes);
    orr_policy policy = {.admission = admission_of(script, orr_arg(line, "admission")),
                         .reuse = reuse_of(script, orr_arg(line, "reuse")),
                         .profiles = orr_script_profiles(script, orr_arg(line, "profiles")),
                         .profile_count = orr_arg(line, "profiles")->count,
                         .sequences = orr_arg_u32(line, "sequences")};
    if (!orr_script_charge(script, policy.reuse ? MIN(policy.reuse->lanes, UINT16_MAX) : 1))
        return ORR_LIMIT;
    orr_plan plan;
    orr_plan_info info = {.size = sizeof info};
    ORR_TRY(orr_plan_create(engine->handle, &model, &policy, &plan));
    ORR_TRY(orr_plan_describe(engine->handle, plan, &info));
    OrrEngineThing *named = orr_script_define(script, &orr_plan_names, model.name);
    *named =
        (OrrEngineThing){.engine = engine,
                         .id = plan.id,
                         .commands = 5 * model.node_count + model.value_count,
                         .token_bytes = value_bytes + engine->workspace_bytes,
                         .state_bytes = (double)info.usable_bytes,
                         .max_pages = info.page_tokens ? model.max_tokens / info.page_tokens : 0};
    return ORR_OK;
}

static orr_status run_plan_describe(OrrScript *script, const OrrArg *line)
{
    const OrrEngineThing *plan = orr_script_thing(script, line, &orr_plan_names);
    orr_plan_info info = {.size = sizeof info};
    ORR_TRY(orr_plan_describe(plan->engine->handle, (orr_plan){plan->id}, &info));
    orr_script_expect(script, line, "expect_page_bytes", info.page_bytes);
    orr_script_expect(script, line, "expect_usable_bytes", info.usable_bytes);
    orr_script_expect(script, line, "expect_used_bytes", info.used_bytes);
    orr_script_expect(script, line, "expect_active", info.active);
    orr_script_expect(script, line, "expect_deferred", info.deferred);
    return ORR_OK;
}

static orr_status run_plan_release(OrrScript *script, const OrrArg *line)
{
    OrrEngineThing *plan = orr_script_thing(script, line, &orr_plan_names);
    plan->released = true;
    return orr_plan_release(plan->engine->handle, (orr_plan){plan->id});
}

static const OrrField value_fields[] = {
    {"name", ORR_FIELD_TEXT, .required = true},
    {"role", ORR_FIELD_WORD,
     .words = ORR_WORDS("result", "input", "weight", "state", "recurrent_state")},
    ORR_SIGNATURE_FIELDS,
    {"in_place_of", ORR_FIELD_TEXT},
    {"data", ORR_FIELD_DATA},
    {"format", ORR_FIELD_TEXT},
    {"parts", ORR_FIELD_OBJECT, .list = true,
     .fields = ORR_FIELDS({"name", ORR_FIELD_TEXT, .required = true}, {"first", ORR_FIELD_U64},
                          {"count", ORR_FIELD_U64})},
    {"checkpoint", ORR_FIELD_FLAG},
    {0},
};

static const OrrField model_fields[] = {
    {"values", ORR_FIELD_OBJECT, .required = true, .list = true, .fields = value_fields},
    {"nodes", ORR_FIELD_OBJECT, .required = true, .list = true,
     .fields = ORR_FIELDS({"id", ORR_FIELD_TEXT, .required = true},
                          {"operation", ORR_FIELD_TEXT, .required = true},
                          {"values", ORR_FIELD_TEXT, .required = true, .list = true})},
    {"outputs", ORR_FIELD_OBJECT, .list = true,
     .fields = ORR_FIELDS({"value", ORR_FIELD_TEXT, .required = true}, {"count", ORR_FIELD_U64},
                          {"first", ORR_FIELD_U64}, {"stride", ORR_FIELD_U64})},
    {"max_tokens", ORR_FIELD_U32},
    {"page_tokens", ORR_FIELD_U32},
    {"metadata", ORR_FIELD_TEXT, .list = true},
    {0},
};

static const OrrField bucket_fields[] = {
    {"sequences", ORR_FIELD_U32},
    {"tokens", ORR_FIELD_U32},
    {"pages", ORR_FIELD_U32},
    {0},
};

static const OrrField policy_fields[] = {
    {"admission", ORR_FIELD_OBJECT,
     .fields = ORR_FIELDS({"capacity_bytes", ORR_FIELD_U64}, {"reserve_bytes", ORR_FIELD_U64},
                          {"sequences", ORR_FIELD_U32}, {"queue_depth", ORR_FIELD_U32},
                          {"step_tokens", ORR_FIELD_U32}, {"cancel_steps", ORR_FIELD_U32},
                          {"whole_input", ORR_FIELD_FLAG}, {"never_defer", ORR_FIELD_FLAG})},
    {"reuse", ORR_FIELD_OBJECT,
     .fields = ORR_FIELDS({"lanes", ORR_FIELD_U32},
                          {"buckets", ORR_FIELD_OBJECT, .list = true, .fields = bucket_fields},
                          {"max_programs", ORR_FIELD_U32}, {"exact_replay", ORR_FIELD_FLAG})},
    {"profiles", ORR_FIELD_OBJECT, .list = true, .fields = orr_profile_fields},
    {"sequences", ORR_FIELD_U32},
    {0},
};

const OrrScriptOp orr_plan_ops[] = {
    {"plan_create",
     run_plan_create,
     {ORR_FIELDS({"plan", ORR_FIELD_TEXT, .required = true}, {"engine", ORR_FIELD_TEXT}),
      model_fields, policy_fields}},
    {"plan_describe",
     run_plan_describe,
     {ORR_FIELDS({"plan", ORR_FIELD_TEXT, .required = true}, {"expect_page_bytes", ORR_FIELD_U64},
                 {"expect_usable_bytes", ORR_FIELD_U64}, {"expect_used_bytes", ORR_FIELD_U64},
                 {"expect_active", ORR_FIELD_U32}, {"expect_deferred", ORR_FIELD_U32})}},
    {"plan_release", run_plan_release, {ORR_FIELDS({"plan", ORR_FIELD_TEXT, .required = true})}},
    {0},
};
