/* Rows that only a runtime can report: batches, fences, attribution, bindings and notes. They hold
 * no instants, so they stay true under a what-if: the views take times from calls and commands. */
#pragma once

#include "model/rows/table.h"

/* A submission of one or more commands. */
typedef struct {
    OrrId call;
    OrrId stream;
    OrrName label;
    OrrName outcome; /* "submitted" or "indeterminate" */
} OrrBatch;

/* The completion of a batch. */
typedef struct {
    OrrId batch;
    OrrName outcome; /* "succeeded", "failed_quiescent"... */
    OrrName error;
} OrrFence;

/* Rule I3: one for each command of a batch, and for each logical command inside a segment. */
typedef struct {
    OrrTime elapsed_ns; /* null for a logical command that its segment's span covers */
    OrrId batch;
    OrrId command;
    OrrId segment;
    OrrName node_name;
    OrrName phase;
    OrrName native_op;
    OrrName path; /* "eager" or "replayed" */
    OrrName form; /* "scalar", "packed" or "participant_loop" */
    int32_t command_index;
    int32_t node;
    int32_t participant_start;
    int32_t participants;
    int32_t tokens;
    int32_t dispatches;
    int32_t transfers;
    int32_t graph_nodes;
    bool logical;
} OrrAttribution;

/* A range of a buffer that a command reads or writes. */
typedef struct {
    int64_t offset; /* null where the caller gave none */
    int64_t bytes;
    OrrId command;
    OrrId allocation;
    int32_t position;
    bool reads;
    bool writes;
} OrrBinding;

/* Anything else that a call logs: an error, a mapping, a provider's arguments. */
typedef struct {
    int64_t value;
    OrrId call;
    OrrName kind;
    OrrName subject;
    OrrName text;
} OrrNote;

extern const OrrTableInfo orr_batch_table, orr_fence_table, orr_attribution_table,
    orr_binding_table, orr_note_table;
