/* Writes a PyTorch trace event by event. Times are in microseconds. */
#pragma once

#include "tests/support/recording.h"

#define assert_sql(sql, expected) ck_assert_str_eq(test_sql("run.db", sql), expected)

typedef struct {
    const char *events; /* so far */
    const char *pid;    /* of the host, as JSON; 40 if NULL */
    int tid;
    int stream;
    int correlation; /* the last one used */
    double origin_us;
} Trace;

static inline void trace_event(Trace *trace, const char *category, const char *name, double at_us,
                               double us, const char *args)
{
    trace->events = test_keep(g_strdup_printf(
        "%s%s{'ph': 'X', 'cat': '%s', 'name': '%s', 'pid': %s, 'tid': %d, 'ts': %.3f, "
        "'dur': %.3f, 'args': {%s}}",
        trace->events ? trace->events : "", trace->events ? ",\n" : "", category, name,
        trace->pid ? trace->pid : "40", trace->tid, 1000 + trace->origin_us + at_us, us, args));
}

/* A call of 4 us, with a new correlation. */
static inline void trace_call(Trace *trace, const char *name, double at_us, int external_id)
{
    trace_event(trace, "cuda_runtime", name, at_us, 4,
                test_keep(g_strdup_printf("'correlation': %d, 'External id': %d",
                                          ++trace->correlation, external_id)));
}

static inline void trace_kernel(Trace *trace, double at_us, double us, int correlation)
{
    trace_event(trace, "kernel", "k", at_us, us,
                test_keep(g_strdup_printf("'device': 0, 'stream': %d, 'correlation': %d",
                                          trace->stream, correlation)));
}

/* A launch, and its kernel of 10 us. */
static inline void trace_launch(Trace *trace, double at_us, int external_id)
{
    trace_call(trace, "cudaLaunchKernel", at_us, external_id);
    trace_kernel(trace, at_us + 8, 10, trace->correlation);
}

/* `members` are the other members of the top level, each followed by a comma. */
static inline const char *trace_write(const Trace *trace, const char *path, const char *members)
{
    return test_write(path, test_json(test_keep(g_strdup_printf("{%s 'traceEvents': [%s]}", members,
                                                                trace->events))));
}

/* Into run.db, with one flag or none. */
static inline const char *trace_replay(const Trace *trace, const char *flag)
{
    TestRun run = ORRERY("replay", trace_write(trace, "t.json", ""), "-o", "run.db", flag);
    test_expect_success(run);
    return run.err;
}
