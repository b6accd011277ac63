/* What all benchmarks share. Each file is one subject, and registers itself:
 *
 *     BENCH(import)
 *     {
 *         BenchWork ours = BENCH_COMMAND(bench_orrery(), "replay", trace, "-o", "run.db");
 *         BenchWork gzip = BENCH_COMMAND("gzip", "-dc", trace);
 *         if (bench_race(&ours, &gzip, 5))
 *             bench_row("replay and store", ours.seconds / gzip.seconds, "x gzip -dc",
 *                       BENCH_AT_MOST, 2.5);
 *     }
 *
 * `build/bench/run [SUBJECT...] [TRACE...]` prints one table. A subject has a process of its own,
 * and starts in a temporary folder that is removed afterwards. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void bench_register(const char *subject, void (*run)(void), bool by_default);

#define BENCH_SUBJECT(subject, by_default)                                                         \
    static void bench_subject_##subject(void);                                                     \
    __attribute__((constructor)) static void register_##subject(void)                              \
    {                                                                                              \
        bench_register(#subject, bench_subject_##subject, by_default);                             \
    }                                                                                              \
    static void bench_subject_##subject(void)

#define BENCH(subject) BENCH_SUBJECT(subject, true)

/* One that takes minutes or gigabytes runs only when it is named. */
#define BENCH_ON_REQUEST(subject) BENCH_SUBJECT(subject, false)

/* The absolute path of the program. */
const char *bench_orrery(void);

/* The absolute path of a file of the source tree. It lives as long as the subject. */
const char *bench_source_path(const char *path);

/* The absolute paths of the real traces on the command line; NULL-terminated, and often empty. */
const char *const *bench_traces(void);

/* Something to time: a NULL-terminated command, whose output is dropped, or else a function. */
typedef struct {
    const char *const *argv;
    void (*function)(void *data);
    void *data;
    double seconds;     /* the best of all rounds so far */
    int64_t peak_bytes; /* a command's resident memory; never below the subject's own at the time */
} BenchWork;

#define BENCH_COMMAND(...) ((BenchWork){.argv = (const char *const[]){__VA_ARGS__, NULL}})
#define BENCH_FUNCTION(run, argument) ((BenchWork){.function = (run), .data = (argument)})

/* Runs the two in turns, so that a busy machine slows both; `baseline` may be NULL. A command that
 * fails is reported on stderr, gives false, and fails the benchmark. */
bool bench_race(BenchWork *work, BenchWork *baseline, int rounds);

/* Whether a command succeeds, for baselines that may not be installed. */
bool bench_can_run(BenchWork work);

typedef enum {
    BENCH_NO_TARGET,
    BENCH_AT_MOST,
    BENCH_AT_LEAST,
} BenchGoal;

/* A row of the table. `baseline` follows the figure: "x gzip -dc", "MB". */
void bench_row(const char *work, double figure, const char *baseline, BenchGoal goal,
               double target);

/* A row for what could not be measured. */
void bench_skip(const char *work, const char *reason);
