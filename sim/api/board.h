/* The board: a file through which an explorer tells one run of a program what to try, and learns
 * what its simulators met. Every process of the run maps it, so it outlives a crash. */
#pragma once

#include "sim/api/probe.h"

#include <stdatomic.h>

/* Names the file, in the environment of the run. */
#define ORR_BOARD_VARIABLE "ORRERY_BOARD"

/* Changes with the layout: the explorer and the program may be of different versions. */
#define ORR_BOARD_MAGIC UINT64_C(0x316472616f42724f)

/* Later simulators report their hazards, and meet no fault. */
#define ORR_BOARD_SIMULATORS 16384

/* What one run tries. All zeros is the clean run. */
typedef struct {
    uint64_t seed;      /* perturbs the times of all simulators, if it is not 0 */
    uint64_t call;      /* which call through `point` fails, from 1; or 0 */
    uint32_t simulator; /* whose, from 0 in order of creation */
    OrrProbePoint point;
    bool lasting; /* the calls after it fail too */
} OrrTrial;

/* Hazards are appended after it, each as its kind and its message, both terminated. */
typedef struct {
    uint64_t magic;
    OrrTrial trial;
    bool crowded; /* other trials run beside this one */
    _Atomic uint64_t created;
    _Atomic uint64_t shut_down;
    _Atomic uint64_t failed_calls;
    uint64_t calls[ORR_BOARD_SIMULATORS][ORR_PROBE_POINTS];
} OrrBoard;
