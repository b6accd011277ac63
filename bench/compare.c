/* Comparing two runs, against replaying one; and how that grows with distinct kernels. */
#include "bench/bench.h"
#include "bench/synthetic.h"

#include <stdio.h>

#define DISTINCT_KERNELS 5000

/* Letters, since a name's counters do not tell kernels apart. */
static void put_name(FILE *out, int number)
{
    for (int place = 0; place < 5; place++, number /= 20)
        fputc('g' + number % 20, out);
}

/* Four steps that each launch every kernel once, for `us` microseconds. */
static const char *write_kernels(const char *path, int kernels, int us)
{
    FILE *out = fopen(path, "we");
    fputs("{\"traceEvents\":[", out);
    for (int i = 0; i < 4 * kernels; i++) {
        if (i % kernels == 0)
            fprintf(out,
                    "%s{\"ph\":\"X\",\"cat\":\"user_annotation\",\"name\":\"ProfilerStep#%d\","
                    "\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":%d}",
                    i ? "," : "", i / kernels, 20 * i + 1, 20 * kernels);
        fprintf(out,
                ",{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"cudaLaunchKernel\",\"pid\":1,"
                "\"tid\":1,\"ts\":%d,\"dur\":4,\"args\":{\"correlation\":%d}},\n"
                "{\"ph\":\"X\",\"cat\":\"kernel\",\"pid\":0,\"tid\":7,\"ts\":%d,\"dur\":%d,"
                "\"args\":{\"device\":0,\"stream\":7,\"correlation\":%d},\"name\":\"",
                20 * i + 2, i + 1, 20 * i + 9, us, i + 1);
        put_name(out, i % kernels);
        fputs("\"}", out);
    }
    fputs("]}", out);
    (void)fclose(out);
    return path;
}

static void race_replay(const char *name, const char *trace)
{
    BenchWork compare = BENCH_COMMAND(bench_orrery(), "compare", trace, trace);
    BenchWork replay = BENCH_COMMAND(bench_orrery(), "replay", trace);
    g_autofree char *work = g_strdup_printf("compare two of %s", name);
    BenchWork store = BENCH_COMMAND(bench_orrery(), "replay", trace, "-o", "run.db");
    if (bench_race(&compare, &replay, 5))
        bench_row(work, compare.seconds / replay.seconds, "x replaying one", BENCH_AT_MOST, 3);
    if (bench_race(&compare, &store, 5))
        bench_row(work, compare.seconds / store.seconds, "x replaying and storing one",
                  BENCH_AT_MOST, 3);
}

BENCH(compare)
{
    if (bench_write_trace("trace.json.gz", BENCH_TRACE_STEPS))
        race_replay("a synthetic trace", "trace.json.gz");
    for (const char *const *trace = bench_traces(); *trace; trace++) {
        g_autofree char *name = g_path_get_basename(*trace);
        race_replay(name, *trace);
    }

    /* Every kernel is faster in NEW, so each is a finding, and the gate passes. */
    BenchWork few =
        BENCH_COMMAND(bench_orrery(), "compare", write_kernels("few.json", DISTINCT_KERNELS, 12),
                      write_kernels("few_new.json", DISTINCT_KERNELS, 10));
    BenchWork many = BENCH_COMMAND(bench_orrery(), "compare",
                                   write_kernels("many.json", 10 * DISTINCT_KERNELS, 12),
                                   write_kernels("many_new.json", 10 * DISTINCT_KERNELS, 10));
    if (bench_race(&many, &few, 3))
        bench_row("ten times the distinct kernels", many.seconds / few.seconds, "x the time",
                  BENCH_AT_MOST, 13);
}
