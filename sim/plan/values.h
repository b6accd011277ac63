/* The state of building a blueprint, and its first stage: the model's values and their
 * resources. */
#pragma once

#include "sim/plan/blueprint.h"

typedef struct OrrPlanValue OrrPlanValue;

struct OrrPlanValue {
    orr_value given;
    uint64_t bytes;          /* once, for a sequence or for a token */
    OrrResource **resources; /* one for each part, else one */
    size_t resource_count;
    int64_t input;          /* its index among the inputs, or -1 */
    OrrPlanValue *replaces; /* the input that it is written over */
    OrrPlanValue *replacement;
    bool is_output;
    bool written; /* by one of the nodes so far */
};

typedef struct {
    OrrBlueprint *blueprint;
    const orr_model *model;
    const OrrSetup *setup;
    const OrrPolicy *policy;
    OrrCopies *copies;    /* the plan's */
    OrrCopies *temporary; /* the builder's own */
    OrrProblem *problem;
    OrrPlanValue *values;
    GHashTable *values_by_name;
    GString *spelling; /* of the model, for its hash */

    /* Of the nodes that use state per token. */
    uint64_t block_bytes;   /* the smallest block of their profiles */
    bool contiguous;        /* one of their profiles is not paged */
    const char *needs_flat; /* the first with a port that is not `paged` */
} OrrPlanBuilder;

static inline bool orr_value_is_state(const orr_value *value)
{
    return value->role == ORR_ROLE_STATE || value->role == ORR_ROLE_RECURRENT_STATE;
}

static inline bool orr_value_is_paged(const orr_value *value)
{
    return value->role == ORR_ROLE_STATE && value->signature.scale == ORR_PER_TOKEN;
}

/* Adds a copy of `resource` to the blueprint. */
OrrResource *orr_builder_add_resource(OrrPlanBuilder *builder, OrrResource resource);

orr_status orr_builder_find_value(OrrPlanBuilder *builder, const char *name,
                                  OrrPlanValue **out_value);
orr_status orr_builder_read_values(OrrPlanBuilder *builder);
