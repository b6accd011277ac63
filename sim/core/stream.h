/* Streams, and how a submitted batch becomes tasks on one. */
#pragma once

#include "sim/core/machine.h"

/* One command on a device: a command of a batch, or one kernel of a replay that is not timed whole.
 */
typedef struct {
    OrrEncoded *command;
    OrrFlight *flight;
    uint32_t index; /* of the batch's command that it is, or is part of */
    OrrId id;
    OrrId segment;
    OrrMoment start;
    OrrMoment end;          /* not for its batch's last, which ends in the batch's mark */
    OrrSpan span;           /* once it has ended */
    OrrFailure *uncompiled; /* held until it has run */
} OrrJob;

/* A batch from its submission on, and its fence. It may begin as a fence with no batch. */
struct OrrFlight {
    OrrMachine *machine;
    OrrMark *mark;
    OrrId batch;
    OrrId call;
    OrrTime submitted_ns;
    GPtrArray *commands; /* OrrEncoded */
    OrrJob *jobs;        /* none for a launch in a dry run */
    size_t job_count;
    OrrMark *after;     /* the batch before it on its stream, until it has ended */
    GPtrArray *awaited; /* OrrMark, likewise; or NULL */
    uint64_t *requests;
    size_t request_count;
    orr_timing timing;
    bool attributed;

    bool ended;
    bool holding;  /* its buffers' memory */
    bool doomed;   /* by a probe, to fail */
    bool in_doubt; /* a wait or its submit was INDETERMINATE */
    bool crashed;  /* it was its submit */
    bool deadlocked;
    bool settled; /* its state is final */
    bool released;
    orr_fence_state state;
    orr_measurement measurement;
    OrrProblem *failure;        /* of the batch */
    OrrProblem *launch_failure; /* of its first launch that did not run to its end */
    GList link;
    GPtrArray *report; /* the blocks that orr_fence_report() has made */
    orr_fence_info info;
};

OrrLine *orr_line_new(OrrMachine *machine, OrrUnit *unit, const char *name);
void orr_line_free(OrrLine *line);

/* Its id among the rows; the row is put the first time. */
OrrId orr_line_row(OrrMachine *machine, OrrLine *line);

OrrTitle orr_line_title(const OrrLine *line);

/* Forgets the batch that it is recording. */
void orr_line_discard(OrrLine *line);

/* Makes its next batch wait for `mark`. */
void orr_line_await(OrrLine *line, OrrMark *mark);

/* Lays out the jobs of a flight that has its commands. */
void orr_flight_plan(OrrFlight *flight);

/* Puts a planned flight on a stream, now that the call that submits it has ended. */
void orr_line_submit(OrrLine *line, OrrFlight *flight);

/* Visits every operand of a flight's jobs. */
typedef void (*OrrOperandVisitor)(OrrFlight *flight, const OrrOperand *operand, void *data);
void orr_flight_visit(OrrFlight *flight, OrrOperandVisitor visit, void *data);

/* Puts the row of a command that has just ended on `line`, and those of its bindings. */
void orr_line_record(OrrMachine *machine, OrrLine *line, OrrId id, OrrCommandRow *row,
                     const OrrOperand *operands, size_t count);

/* Says what a mark that is not queued waits for, and reports that as a deadlock the first time. The
 * caller frees the text. */
char *orr_mark_explain(OrrMachine *machine, const OrrMark *mark);

void orr_buffer_forget_use(OrrBuffer *buffer);
