/* Replaying a synthetic Nsight Systems export, against the sqlite3 shell printing it. */
#include "bench/bench.h"

#include <sqlite3.h>

#define KERNELS 30000

static const char *write_export(const char *path, int kernels)
{
    g_autofree char *script = NULL;
    g_file_get_contents(bench_source_path("bench/nsight.sql"), &script, NULL, NULL);
    g_autofree char *sql =
        g_strdup_printf("CREATE TEMP TABLE size AS SELECT %d AS kernels; %s", kernels, script);
    sqlite3 *database = NULL;
    sqlite3_open(path, &database);
    sqlite3_exec(database, sql, NULL, NULL, NULL);
    sqlite3_close(database);
    return path;
}

BENCH(nsight)
{
    const char *small = write_export("small.sqlite", KERNELS);
    const char *large = write_export("large.sqlite", 10 * KERNELS);
    BenchWork once = BENCH_COMMAND(bench_orrery(), "replay", small, "-o", "run.db");
    BenchWork tenfold = BENCH_COMMAND(bench_orrery(), "replay", large, "-o", "run.db");
    BenchWork shell = BENCH_COMMAND("sqlite3", small, "SELECT * FROM CUPTI_ACTIVITY_KIND_RUNTIME",
                                    "SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL");
    if (!bench_can_run(shell))
        bench_skip("replay and store an export", "no sqlite3 shell");
    else if (bench_race(&once, &shell, 5))
        bench_row("replay and store an export", once.seconds / shell.seconds,
                  "x sqlite3 printing it", BENCH_AT_MOST, 4);
    if (bench_race(&tenfold, &once, 2)) {
        bench_row("ten times the export", tenfold.seconds / once.seconds, "x the time",
                  BENCH_AT_MOST, 13);
        bench_row("ten times the export", (double)tenfold.peak_bytes / (double)once.peak_bytes,
                  "x the memory", BENCH_AT_MOST, 13);
    }
}
