/* Checking a model's values and outputs, and giving each its resources. */
#include "sim/plan/values.h"

#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    OrrHome home;
    orr_usage usage;
    bool scales[ORR_PER_TOKEN + 1];
    const char *advice;
} roles[] = {
    [ORR_ROLE_RESULT] = {ORR_HOME_LANE, ORR_USAGE_ACTIVATIONS, {true, true, true}, NULL},
    [ORR_ROLE_INPUT] = {ORR_HOME_STEP, ORR_USAGE_ACTIVATIONS, {true, true, true}, NULL},
    [ORR_ROLE_WEIGHT] = {ORR_HOME_PLAN,
                         ORR_USAGE_WEIGHTS,
                         {true, false, false},
                         "a weight's shape must be exact"},
    [ORR_ROLE_STATE] = {ORR_HOME_PLAN,
                        ORR_USAGE_STATE,
                        {false, true, true},
                        "state must be per sequence or per token"},
    [ORR_ROLE_RECURRENT_STATE] = {ORR_HOME_PLAN,
                                  ORR_USAGE_STATE,
                                  {false, true, false},
                                  "recurrent state must be per sequence"},
};

OrrResource *orr_builder_add_resource(OrrPlanBuilder *builder, OrrResource resource)
{
    GPtrArray *home = builder->blueprint->resources[resource.home];
    resource.name = orr_copies_text(builder->copies, resource.name);
    resource.index = home->len;
    OrrResource *copy = orr_copies_bytes(builder->copies, &resource, sizeof resource);
    g_ptr_array_add(home, copy);
    if (resource.home == ORR_HOME_PLAN && resource.usage != ORR_USAGE_WEIGHTS)
        g_ptr_array_add(builder->blueprint->shared, copy);
    return copy;
}

orr_status orr_builder_find_value(OrrPlanBuilder *builder, const char *name,
                                  OrrPlanValue **out_value)
{
    ORR_TRY(orr_require(name, "a value's name", builder->problem));
    if ((*out_value = g_hash_table_lookup(builder->values_by_name, name)))
        return ORR_OK;
    size_t count = builder->model->value_count;
    g_autofree const char **names = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = builder->values[i].given.name;
    g_autofree char *nearest = orr_text_nearest(name, names, count, 3);
    return ORR_REFUSE(builder->problem, ORR_PLAN, "there is no value '%.200s'; the nearest are %s",
                      name, nearest ? nearest : "none");
}

static int compare_parts(const void *left, const void *right)
{
    const orr_part *a = left;
    const orr_part *b = right;
    return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
                                : strcmp(a->name, b->name);
}

/* The parts must tile the weight, with no gap or overlap (M4). */
static orr_status check_parts(const orr_value *weight, uint64_t elements, OrrProblem *problem)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree orr_part *parts = g_new(orr_part, weight->part_count);
    for (size_t i = 0; i < weight->part_count; i++) {
        parts[i] = weight->parts[i];
        ORR_TRY(orr_require(parts[i].name, "a part's `name`", problem));
        if (!parts[i].count)
            return ORR_REFUSE(problem, ORR_INVALID, "part '%.200s' is empty; give it a `count`",
                              parts[i].name);
        if (!g_hash_table_add(names, (char *)parts[i].name))
            return ORR_REFUSE(problem, ORR_PLAN, "two parts are named '%.200s'; rename one",
                              parts[i].name);
    }
    qsort(parts, weight->part_count, sizeof *parts, compare_parts);
    uint64_t end = 0;
    for (size_t i = 0; i < weight->part_count; i++) {
        const char *fault = parts[i].first < end              ? "overlaps another"
                            : parts[i].first > end            ? "follows a gap"
                            : parts[i].count > elements - end ? "runs past the end"
                                                              : NULL;
        end += parts[i].count;
        if (!fault && i + 1 == weight->part_count && end < elements)
            fault = "leaves a gap at the end";
        if (fault)
            return ORR_REFUSE(problem, ORR_PLAN, "part '%.200s' %s; make the parts tile the weight",
                              parts[i].name, fault);
    }
    return ORR_OK;
}

static orr_status check_value(OrrPlanValue *value, OrrProblem *problem)
{
    orr_value *given = &value->given;
    ORR_TRY(orr_require_enum(given->role, ORR_ROLE_RECURRENT_STATE, "`role`", problem));
    ORR_TRY(orr_signature_measure(&given->signature, &value->bytes, problem));
    ORR_TRY(orr_require_list(given->parts, given->part_count, "`parts`", problem));
    if (!roles[given->role].scales[given->signature.scale])
        return ORR_REFUSE(problem, ORR_PLAN, "%s", roles[given->role].advice);
    if (given->checkpoint)
        return ORR_REFUSE(problem, ORR_UNSUPPORTED,
                          "it cannot be checkpointed; clear `checkpoint`");
    if (given->in_place_of && given->role != ORR_ROLE_RESULT)
        return ORR_REFUSE(problem, ORR_PLAN, "only a result can have `in_place_of`; leave it out");
    if (given->role != ORR_ROLE_WEIGHT && (given->data || given->format || given->part_count))
        return ORR_REFUSE(
            problem, ORR_PLAN,
            "only a weight can have `data`, `format` or `parts`; leave them out, or make it one");
    if (!given->format)
        given->format = "dense";
    if (given->part_count)
        return check_parts(given, value->bytes / orr_type_bytes(given->signature.type), problem);
    return ORR_OK;
}

static void spell_value(GString *spelling, const orr_value *value)
{
    g_string_append_printf(spelling, "\nvalue %u %s", value->role,
                           orr_signature_text(&value->signature).text);
    orr_spell_text(spelling, value->name);
    orr_spell_text(spelling, value->in_place_of);
    orr_spell_text(spelling, value->format);
    for (size_t i = 0; i < value->part_count; i++) {
        orr_spell_text(spelling, value->parts[i].name);
        g_string_append_printf(spelling, "%" G_GUINT64_FORMAT, value->parts[i].first);
    }
}

static orr_status read_value(OrrPlanBuilder *builder, size_t index)
{
    OrrPlanValue *value = &builder->values[index];
    OrrProblem *problem = builder->problem;
    ORR_TRY(orr_require_item(builder->model->values, index, &value->given, sizeof(orr_value),
                             "a value", problem));
    const char *name = value->given.name;
    if (!name || !name[0])
        return ORR_REFUSE(problem, ORR_INVALID, "value %zu has no `name`; give it one", index);
    if (!g_hash_table_insert(builder->values_by_name, (char *)name, value))
        return ORR_REFUSE(problem, ORR_PLAN, "two values are named '%.200s'; rename one", name);
    ORR_TRY(orr_within("value", name, check_value(value, problem), problem));
    value->input =
        value->given.role == ORR_ROLE_INPUT ? (int64_t)builder->blueprint->input_count++ : -1;
    spell_value(builder->spelling, &value->given);
    return ORR_OK;
}

/* Pairs an in-place result with the input that it overwrites (K10). */
static orr_status link_in_place(OrrPlanBuilder *builder, OrrPlanValue *result)
{
    OrrPlanValue *input;
    ORR_TRY(orr_builder_find_value(builder, result->given.in_place_of, &input));
    if (input->input < 0 || input->is_output || input->replacement ||
        !orr_signature_equal(&input->given.signature, &result->given.signature))
        return ORR_REFUSE(builder->problem, ORR_PLAN,
                          "`in_place_of` must name an input of the same signature, which is no "
                          "output and which no other result takes over");
    input->replacement = result;
    result->replaces = input;
    return ORR_OK;
}

static orr_status check_range(const OrrPlanValue *value, orr_output *range, OrrProblem *problem)
{
    uint64_t last;
    if (!range->count && (range->first || range->stride))
        return ORR_REFUSE(problem, ORR_PLAN, "`first` and `stride` need a `count`; give one");
    if (!range->count)
        return ORR_OK;
    range->stride = MAX(range->stride, 1);
    /* Whether it fits a value that scales is known only in a step. */
    if (__builtin_mul_overflow(range->count - 1, range->stride, &last) ||
        __builtin_add_overflow(last, range->first, &last) ||
        (value->given.signature.scale == ORR_EXACT &&
         last >= value->bytes / orr_type_bytes(value->given.signature.type)))
        return ORR_REFUSE(problem, ORR_PLAN,
                          "it reaches past %s; lower `count`, `first` or `stride`",
                          orr_signature_text(&value->given.signature).text);
    return ORR_OK;
}

static orr_status read_output(OrrPlanBuilder *builder, orr_output range, OrrTerminal *out_output)
{
    OrrPlanValue *value;
    ORR_TRY(orr_builder_find_value(builder, range.value, &value));
    if (value->is_output || roles[value->given.role].home == ORR_HOME_PLAN)
        return ORR_REFUSE(builder->problem, ORR_PLAN,
                          "'%.200s' cannot be given out; name each result or input at most once",
                          range.value);
    ORR_TRY(check_range(value, &range, builder->problem));
    value->is_output = true;
    range.value = orr_copies_text(builder->copies, range.value);
    *out_output = (OrrTerminal){range.value, NULL, value->given.signature, value->input, range};
    orr_spell_text(builder->spelling, range.value);
    g_string_append_printf(builder->spelling,
                           "output %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
                           range.count, range.first, range.stride);
    return ORR_OK;
}

static void give_resources(OrrPlanBuilder *builder, OrrPlanValue *value)
{
    const orr_value *given = &value->given;
    OrrResource whole = {.name = given->name,
                         .home = value->is_output ? ORR_HOME_STEP : roles[given->role].home,
                         .usage = roles[given->role].usage,
                         .type = given->signature.type,
                         .data = given->data};
    uint64_t *bytes[] = {&whole.size.fixed_bytes, &whole.size.sequence_bytes,
                         &whole.size.token_bytes};
    *bytes[given->signature.scale] = value->bytes;

    value->resource_count = MAX(given->part_count, 1);
    value->resources = ORR_COPIES_NEW(builder->temporary, OrrResource *, value->resource_count);
    if (!given->part_count)
        value->resources[0] = orr_builder_add_resource(builder, whole);
    for (size_t i = 0; i < given->part_count; i++) {
        uint64_t element_bytes = orr_type_bytes(given->signature.type);
        g_autofree char *name = g_strdup_printf("%s.%s", given->name, given->parts[i].name);
        OrrResource part = whole;
        part.name = name;
        part.size.fixed_bytes = given->parts[i].count * element_bytes;
        if (given->data)
            part.data = (const char *)given->data + given->parts[i].first * element_bytes;
        value->resources[i] = orr_builder_add_resource(builder, part);
    }
}

static void place_values(OrrPlanBuilder *builder)
{
    OrrBlueprint *blueprint = builder->blueprint;
    OrrPlanValue *end = builder->values + builder->model->value_count;
    blueprint->inputs = ORR_COPIES_NEW(builder->copies, OrrTerminal, blueprint->input_count);
    for (OrrPlanValue *value = builder->values; value < end; value++) {
        if (!value->replaces)
            give_resources(builder, value);
        if (value->replacement) {
            value->replacement->resources = value->resources;
            value->replacement->resource_count = 1;
        }
        if (value->input >= 0)
            blueprint->inputs[value->input] = (OrrTerminal){.name = value->resources[0]->name,
                                                            .resource = value->resources[0],
                                                            .signature = value->given.signature};
    }
    for (size_t i = 0; i < blueprint->output_count; i++) {
        OrrTerminal *output = &blueprint->outputs[i];
        const OrrPlanValue *value = g_hash_table_lookup(builder->values_by_name, output->name);
        output->resource = value->resources[0];
    }
}

orr_status orr_builder_read_values(OrrPlanBuilder *builder)
{
    const orr_model *model = builder->model;
    OrrBlueprint *blueprint = builder->blueprint;
    for (size_t i = 0; i < model->value_count; i++)
        ORR_TRY(read_value(builder, i));

    blueprint->output_count = model->output_count;
    blueprint->outputs = ORR_COPIES_NEW(builder->copies, OrrTerminal, model->output_count);
    for (size_t i = 0; i < model->output_count; i++)
        if (read_output(builder, model->outputs[i], &blueprint->outputs[i]) != ORR_OK)
            return orr_problem_locate(builder->problem, "output", i);

    for (size_t i = 0; i < model->value_count; i++)
        if (builder->values[i].given.in_place_of)
            ORR_TRY(orr_within("value", builder->values[i].given.name,
                               link_in_place(builder, &builder->values[i]), builder->problem));
    place_values(builder);
    return ORR_OK;
}
