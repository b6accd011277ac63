/* The named queries: against the replay that made their database, and as that grows. */
#include "bench/bench.h"
#include "bench/synthetic.h"
#include "traces/queries/named.h"

/* Ten times the rows, times the growth of log n from about 20,000 commands, and a little noise. */
#define N_LOG_N_GROWTH 14

#define REPLAY(trace, run) BENCH_COMMAND(bench_orrery(), "replay", (trace), "-o", (run))
#define QUERY(run, word) BENCH_COMMAND(bench_orrery(), "query", (run), (word))

/* One row, for the query with the highest ratio to `replay`, or else to itself on "run.db". */
static void report_worst(const char *run, BenchWork *replay, const char *label)
{
    g_auto(GStrv) names = orr_named_queries();
    const char *worst = NULL;
    double worst_ratio = 0;
    for (char **name = names; *name; name++) {
        g_autofree char *word = g_strconcat("@", *name, NULL);
        BenchWork query = QUERY(run, word);
        BenchWork baseline = replay ? *replay : QUERY("run.db", word);
        if (!bench_race(&query, replay ? NULL : &baseline, replay ? 3 : 2))
            return;
        if (query.seconds / baseline.seconds > worst_ratio) {
            worst_ratio = query.seconds / baseline.seconds;
            worst = *name;
        }
    }
    g_autofree char *work = g_strdup_printf("worst query (@%s), %s", worst, label);
    bench_row(work, worst_ratio, replay ? "x the replay" : "x the time", BENCH_AT_MOST,
              replay ? 1 : N_LOG_N_GROWTH);
}

static bool race_replay(const char *trace, const char *label)
{
    BenchWork replay = REPLAY(trace, "run.db");
    if (!bench_race(&replay, NULL, 3))
        return false;
    report_worst("run.db", &replay, label);
    return true;
}

BENCH(queries)
{
    for (const char *const *path = bench_traces(); *path; path++) {
        g_autofree char *name = g_path_get_basename(*path);
        race_replay(*path, name);
    }
    if (bench_write_trace("trace.json.gz", BENCH_TRACE_STEPS) &&
        race_replay("trace.json.gz", "a synthetic trace") &&
        bench_write_trace("large.json", 10 * BENCH_TRACE_STEPS) &&
        bench_can_run(REPLAY("large.json", "large.db")))
        report_worst("large.db", NULL, "ten times the input");
}
