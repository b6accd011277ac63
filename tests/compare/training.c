/* Each step loads a batch, uploads it ahead of its use, and runs three phases. Host and device take
 * about equally long, so a regression in either shows. */
#include "tests/compare/training.h"

#define COMPUTE 7
#define COPIES 9
#define LAYERS 12
#define PARAMETERS 60
#define BATCH_BYTES (6 << 20)

static int64_t scaled(int64_t ns, double factor)
{
    return factor > 0 ? (int64_t)((double)ns * factor) : ns;
}

static void layer(TestProgram *program, const Training *training, double host)
{
    test_begin(program, "aten::linear");
    test_think(program, scaled(15000, host));
    test_begin(program, "aten::mm");
    test_think(program, scaled(15000, host));
    test_launch(program, COMPUTE, "gemm", scaled(scaled(70000, training->gemm), training->batch));
    test_end(program);
    test_end(program);
    test_operator(program, COMPUTE, "aten::gelu", "gelu", scaled(15000, training->batch));
}

static void optimize(TestProgram *program, const Training *training)
{
    test_begin(program, "optimizer");
    for (int i = 0; training->eager && i < PARAMETERS; i++)
        test_operator(program, COMPUTE, "aten::add_", "update", 2000);
    if (!training->eager)
        test_launch_graph(program, COMPUTE, "update", PARAMETERS, 2000);
    test_end(program);
}

static void feed(TestProgram *program, const Training *training, double stall, TestEvent *uploaded)
{
    test_begin(program, "load_batch");
    test_think(program, scaled(scaled(950000, training->loader), stall));
    test_end(program);
    int stream = training->one_stream ? COMPUTE : COPIES;
    if (training->early_wait)
        test_stream_wait(program, stream, test_record(program, COMPUTE));
    else if (uploaded->correlation)
        test_stream_wait(program, COMPUTE, *uploaded);
    test_upload(program, stream, scaled(BATCH_BYTES, training->batch), false);
    *uploaded = test_record(program, stream);
    if (training->early_wait)
        test_stream_wait(program, COMPUTE, *uploaded);
    if (training->extra_copy)
        test_upload(program, COMPUTE, BATCH_BYTES, false);
}

static void compute(TestProgram *program, const Training *training, bool cut)
{
    test_begin(program, "forward");
    for (int i = 0; i < LAYERS; i++)
        layer(program, training, training->forward);
    test_end(program);
    if (cut)
        return;
    test_hand_off(program, 1);
    for (int i = 0; i < LAYERS; i++)
        layer(program, training, 1);
    test_hand_off(program, 0);
    optimize(program, training);
    if (training->item) {
        test_begin(program, "aten::item");
        test_download(program, COMPUTE, 4, true);
        test_stream_sync(program, COMPUTE);
        test_end(program);
    }
}

const char *write_training(const char *path, Training training)
{
    TestProgram *program = test_program_new(training.options);
    int steps = training.steps ? training.steps : 6;
    TestEvent uploaded = {0};
    for (int step = 0; step < steps; step++) {
        if (!training.unmarked)
            test_begin_step(program);
        if (step < training.warm_up)
            test_launch(program, COMPUTE, "tune", 3000000);
        feed(program, &training, step == 2 ? training.stall : 1, &uploaded);
        compute(program, &training, training.cut && step == steps - 1);
        if (!training.unmarked)
            test_end(program);
    }
    test_program_finish(program, path);
    return path;
}
