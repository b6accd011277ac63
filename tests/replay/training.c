/* The training loop. */
#include "tests/replay/training.h"

const char *test_training(const char *path, int64_t gemm_ns, TestProgramOptions options)
{
    TestProgram *p = test_program_new(options);
    for (int step = 0; step < TRAINING_STEPS; step++) {
        test_begin_step(p);
        test_begin(p, "load");
        test_think(p, TRAINING_LOAD_NS);
        test_upload(p, 7, TRAINING_UPLOAD_BYTES, true);
        test_end(p);
        test_begin(p, "forward");
        for (int layer = 0; layer < TRAINING_LAYERS; layer++) {
            test_operator(p, 7, "aten::mm", "gemm", gemm_ns);
            test_operator(p, 7, "aten::relu", "relu", 2000);
        }
        test_end(p);
        test_begin(p, "aten::item");
        test_download(p, 7, 4, true);
        test_stream_sync(p, 7);
        test_end(p);
        test_end(p);
    }
    test_program_finish(p, path);
    return path;
}
