/* The questions that rules ask of a recording, and the one way in which they add an edge. */
#pragma once

#include "sim/replay/infer/inference.h"

OrrTime orr_infer_time(const OrrInference *inference, OrrPoint point);

/* What speaks for an edge. */
typedef enum {
    ORR_RECORDED,   /* the recording says so */
    ORR_DEDUCED,    /* the calls that were made say so, and the times agree */
    ORR_COINCIDENT, /* only the times do */
} OrrEvidence;

/* Adds an edge, unless it is there already or goes back in recorded time. Since every edge goes
 * forward, a cycle would have to lie within one instant, which `strict` rules out. */
bool orr_infer_edge(OrrInference *inference, OrrPoint from, OrrPoint to, OrrCause cause,
                    OrrEvidence evidence);

static inline OrrEvidence orr_recorded_if(bool recorded)
{
    return recorded ? ORR_RECORDED : ORR_DEDUCED;
}

/* An edge from a command's end; or from within it, where the recording has it still running. */
bool orr_infer_after(OrrInference *inference, OrrId command, OrrPoint to, OrrCause cause,
                     OrrEvidence evidence);

/* When the latest of a command's causes so far came. */
OrrTime orr_infer_ready_ns(const OrrInference *inference, OrrId command);

/* Whether a command had ended by then, as far as the clocks can tell. 0 has. */
bool orr_infer_done_by(const OrrInference *inference, OrrId command, OrrTime at_ns);

/* From now on, whoever waits for the stream or its device waits for `command` too. */
void orr_infer_hold_stream(OrrInference *inference, OrrId stream, OrrId command);

typedef struct {
    OrrId process;
    OrrSpan window;   /* closed at both ends */
    OrrId issued_by;  /* a call */
    OrrId not_stream; /* if set, any other stream */
    bool drains;      /* only the last command that its stream had by `issued_by` */
} OrrSuspect;

/* The last command to end within the window that fits the description, or 0. */
OrrId orr_infer_last_to_end(const OrrInference *inference, OrrSuspect suspect);

/* The last start or end, before `until_ns`, of a scope that the thread opened from `from_ns` on; or
 * `from_ns` if it opened none. */
OrrTime orr_infer_last_sign_of_work_ns(const OrrDag *dag, OrrId thread, OrrTime from_ns,
                                       OrrTime until_ns);
