/* Runs trials, each in a process of its own, several at a time. */
#pragma once

#include "sim/api/board.h"

/* What is explored: a program, or else a function. */
typedef struct {
    const char *const *argv;
    int (*function)(void *data);
    void *data;
} OrrExplored;

typedef enum {
    ORR_RUN_CAPTIVE,    /* with no input or output, and with a time limit */
    ORR_RUN_FOREGROUND, /* with the caller's terminal, and a time limit if there is one */
    ORR_RUN_IN_PLACE,   /* a function, called in this process */
} OrrRunMode;

typedef struct {
    OrrExplored subject;
    OrrRunMode mode;
    int jobs;
    OrrTime timeout_ns; /* 0: none */
} OrrRunner;

/* How a trial ended. Valid only during the callback that receives it. */
typedef struct {
    bool hung;
    int signal; /* that killed it, or 0 */
    int status; /* that it exited with */
    const OrrBoard *board;
    const char *hazards; /* kind, message, kind...; each terminated */
    const char *hazards_end;
} OrrOutcome;

typedef void OrrOutcomeTaker(void *data, size_t index, const OrrOutcome *outcome);

/* Gives `take` the outcome of each trial, in no fixed order. */
bool orr_runner_run(const OrrRunner *runner, const OrrTrial *trials, size_t count,
                    OrrOutcomeTaker *take, void *data, GError **error);
