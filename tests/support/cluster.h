/* Jobs of several ranks on the imitation of CUDA: tensor parallelism within pipelines within data
 * parallelism. Rank = (replica * stages + stage) * shards + shard. */
#pragma once

#include "tests/support/program.h"

#define TEST_MOST_RANKS 64

typedef enum {
    TEST_FORWARD_ONLY,
    TEST_ONE_F_ONE_B, /* as in Megatron: a send and a receive with one peer share a kernel */
    TEST_INTERLEAVED, /* its steady state: each kernel serves both neighbours in a ring */
} TestSchedule;

typedef enum {
    TEST_BARE,     /* as in Nsight's exports */
    TEST_NAMED,    /* groups and global peers */
    TEST_NUMBERED, /* and sequence numbers */
    TEST_RELATIVE, /* with peers counted within their group */
} TestMetadata;

/* Zero is the default for each: one of everything, 4 steps, on one clock. */
typedef struct {
    int shards;
    int stages;
    int replicas;
    int microbatches;
    int steps;
    TestSchedule schedule;
    TestMetadata metadata;
    uint32_t seed;
    double jitter;          /* of kernels and transfers, as a share */
    int64_t end_jitter_ns;  /* each rank leaves a collective up to this much late */
    bool replicas_apart;    /* they never meet, and each begins 3.3 ms after the one before */
    bool eager;             /* a send does not wait for its receive */
    bool one_process;       /* with a device for each rank */
    const char *all_reduce; /* the kernel's name, if not NCCL's */
    double kernel[TEST_MOST_RANKS];
    int64_t clock_ns[TEST_MOST_RANKS];
    int missed[TEST_MOST_RANKS]; /* collectives before the rank's recording begins */
} TestCluster;

/* Runs the job, and writes its traces into `folder` unless that is NULL. A collective's `bytes` are
 * a number that it shares with its true counterparts alone. Returns the device span. */
int64_t test_cluster_run(const TestCluster *cluster, const char *folder);
