/* A model that has been checked and laid out: the memory that it needs, and which node uses what.
 * Making one touches no device. */
#pragma once

#include "sim/plan/policy.h"
#include "sim/plan/setup.h"

/* For how long a resource keeps its address, which decides whether it can be captured (H3). */
typedef enum {
    ORR_HOME_PLAN, /* weights, state and persistent workspaces */
    ORR_HOME_LANE, /* a slot: results between nodes, scratch and binding workspaces */
    ORR_HOME_STEP, /* inputs, outputs and unstable scratch */
    ORR_HOMES
} OrrHome;

/* What becomes one buffer. */
typedef struct {
    const char *name;
    OrrHome home;
    uint32_t index; /* among those of its home */
    orr_usage usage;
    orr_type type; /* ORR_UNTYPED: a workspace, whose size is rounded up */
    orr_workspace size;
    const void *data; /* a weight's bytes: the caller's, so only good while the plan is made */
} OrrResource;

/* One argument of a kernel. */
typedef struct {
    const OrrResource *resource;
    orr_access access;
} OrrUse;

typedef struct {
    const char *id;
    const OrrProvider *provider;
    orr_node_kind kind;
    size_t first_use, use_count;
    const OrrResource *workspaces[ORR_WORKSPACE_KINDS];
    const char *resource_names; /* joined by commas, for the log */
    bool token_sized;
    bool uses_state;
    bool rebound;
} OrrNode;

/* An input or an output. */
typedef struct {
    const char *name;
    const OrrResource *resource;
    orr_signature signature;
    int64_t input;    /* of an output: the input that it is, or -1 */
    orr_output range; /* of an output */
} OrrTerminal;

/* What one sequence's state takes. */
typedef struct {
    uint64_t fixed_bytes;
    uint64_t page_bytes;
    uint32_t page_tokens; /* 0: there is no state per token */
    uint32_t max_tokens;
} OrrStateLayout;

typedef struct {
    const char *name;
    const char *hash;
    const char *layout; /* a digest of every kernel's arguments */
    const char *const *metadata;
    GPtrArray *resources[ORR_HOMES];
    GPtrArray *shared; /* the plan's resources that steps write */
    GArray *uses;
    OrrNode *nodes;
    orr_node_info *reports;
    size_t node_count;
    OrrTerminal *inputs, *outputs;
    size_t input_count, output_count;
    OrrStateLayout state;

    /* How it is captured. */
    GArray *segments;   /* orr_node_range */
    GArray *boundaries; /* uint32_t */
    GArray *rebound;    /* uint32_t */
    bool dynamic;
} OrrBlueprint;

/* The blueprint must start zeroed, and be cleared even after a failure. */
orr_status orr_blueprint_build(OrrBlueprint *blueprint, const orr_model *model,
                               const OrrSetup *setup, const OrrPolicy *policy, OrrCopies *copies,
                               OrrProblem *problem);
void orr_blueprint_clear(OrrBlueprint *blueprint);

/* The bytes that a resource takes for so much work. */
orr_status orr_resource_measure(const OrrResource *resource, uint64_t sequences, uint64_t tokens,
                                uint64_t *out_bytes, OrrProblem *problem);
