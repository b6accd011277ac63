/* Encoding a step's commands, once lower.c has found its memory and its program. */
#pragma once

#include "sim/plan/job.h"

typedef struct {
    OrrJob *job;
    OrrPlan *plan;
    const OrrBlueprint *blueprint;
    orr_sim *sim;
    OrrProblem *problem;
    OrrCopies *temporary;
    OrrLane *lane;

    uint64_t *requests;
    uint32_t *held_pages; /* by each request before this step */
    uint32_t furthest;    /* the token position at which the longest sequence will end */

    /* One block, which is the metadata of the kernels that use state. */
    orr_sequence *sequences;
    uint32_t *pages;
    size_t page_count;
    size_t table_bytes;

    orr_binding *arguments; /* for each use of the blueprint */
    int64_t encode_ns;
} OrrLowering;

/* Records the step's commands on its lane's stream (F3, H7). */
orr_status orr_lowering_encode(OrrLowering *lowering);
