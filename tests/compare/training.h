/* A synthetic training loop with a knob for each kind of regression. */
#pragma once

#include "tests/support/program.h"

/* Zero is the healthy program. */
typedef struct {
    TestProgramOptions options;
    int steps;     /* by default 6 */
    int warm_up;   /* leading steps that are slower, and tune a kernel */
    bool cut;      /* the last step stops early */
    bool unmarked; /* no scope marks the steps */
    double stall;  /* one step's loader takes this many times as long */
    double loader; /* factors */
    double forward;
    double gemm;
    double batch;
    bool item;       /* waits for the device before the next batch is loaded */
    bool one_stream; /* the upload no longer overlaps the kernels */
    bool extra_copy;
    bool eager;      /* the optimizer is no longer a graph */
    bool early_wait; /* the kernels wait for this step's upload, not for the last one's */
} Training;

/* Returns `path`. */
const char *write_training(const char *path, Training training);
