/* The small training loop that tests of what-ifs, steps and summaries replay. It has no jitter, so
 * its figures can be worked out by hand. */
#pragma once

#include "tests/support/program.h"

enum {
    TRAINING_STEPS = 4,
    TRAINING_LAYERS = 10,
    TRAINING_LOAD_NS = 1000000,
    TRAINING_UPLOAD_BYTES = 1200000,
};

/* Each step is "load" (host time and a pageable upload), "forward" (for each layer, a "gemm" of
 * `gemm_ns` in aten::mm and a "relu" of 2 us in aten::relu) and aten::item. Returns `path`. */
const char *test_training(const char *path, int64_t gemm_ns, TestProgramOptions options);
