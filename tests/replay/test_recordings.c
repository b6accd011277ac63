/* Accuracy on real recordings, which are kept outside the project; doc/figures.md credits them.
 * ORRERY_SHOW_ERRORS=1 prints each figure. */
#include "model/base/sort.h"
#include "tests/support/test.h"

#include <glob.h>

/* Programs that were recorded before a change, and once or twice after it. */
static const struct {
    const char *before;
    const char *whatif;
    const char *after[3];
    const char *figure; /* SQL over a step */
    double tolerance;
} pairs[] = {
    {"mlp_eager_a",
     "--graph=ProfilerStep#*",
     {"mlp_graph_a", "mlp_graph_b"},
     "device_span_ns",
     0.05},
    {"mlp_eager_b",
     "--graph=ProfilerStep#*",
     {"mlp_graph_a", "mlp_graph_b"},
     "device_span_ns",
     0.05},
    {"compiled", "--graph=## Call CompiledFxGraph*", {"compiled_graph"}, "device_span_ns", 0.03},
    {"loader_slow",
     "--scale=scope:*DataLoader*=0.03",
     {"loader_fast_a", "loader_fast_b"},
     "end_ns - start_ns",
     0.15},
};

/* Adds the figure of each step that has it. False if the recording is missing. */
static bool measure(GArray *figures, const char *name, const char *whatif, const char *figure)
{
    const char *path =
        test_shared_path(test_keep(g_strdup_printf("recordings/pytorch/%s.json.gz", name)));
    if (!path)
        return false;
    ORRERY_OK("replay", path, whatif, "-o", "run.db");
    g_autofree char *sql = g_strdup_printf("select %s from step where period_ns not null", figure);
    g_auto(GStrv) rows = g_strsplit(test_sql("run.db", sql), ";", -1);
    for (char **row = rows; *row; row++)
        g_array_append_vals(figures, &(int64_t){g_ascii_strtoll(*row, NULL, 10)}, 1);
    return true;
}

TEST_LOOP(recordings, a_what_if_predicts_the_changed_program, G_N_ELEMENTS(pairs))
{
    g_autoptr(GArray) predicted = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) real = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (!measure(predicted, pairs[_i].before, pairs[_i].whatif, pairs[_i].figure))
        return;
    for (const char *const *name = pairs[_i].after; *name; name++)
        ck_assert(measure(real, *name, "--json", pairs[_i].figure));

    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(int64_t));
    ck_assert(measure(before, pairs[_i].before, "--json", pairs[_i].figure));

    double before_ns = (double)orr_median(before);
    double predicted_ns = (double)orr_median(predicted);
    double real_ns = (double)orr_median(real);
    if (g_getenv("ORRERY_SHOW_ERRORS"))
        g_printerr("%+.2f%%\t%s\t%.0f ns for %.0f; %.0f before, which is %+.2f%%\n",
                   100 * (predicted_ns / real_ns - 1), pairs[_i].before, predicted_ns, real_ns,
                   before_ns, 100 * (before_ns / real_ns - 1));
    ck_assert_double_eq_tol(predicted_ns, real_ns, real_ns * pairs[_i].tolerance);
}

TEST(recordings, most_of_the_critical_path_is_explained)
{
    const char *folder = test_shared_path("recordings");
    if (!folder)
        return;
    glob_t found = {0};
    ck_assert_int_eq(
        glob(test_keep(g_strconcat(folder, "/{pytorch,nsight}/*", NULL)), GLOB_BRACE, NULL, &found),
        0);
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (char **path = found.gl_pathv; *path; path++) {
        if (strstr(*path, "no_device_work"))
            continue;
        ORRERY_OK("replay", *path, "-o", "run.db");
        int64_t per_10000 =
            test_sql_int("run.db", "select 10000 * unexplained_ns / critical_path_ns from run");
        g_array_append_val(shares, per_10000);
        if (g_getenv("ORRERY_SHOW_ERRORS"))
            g_printerr("%.2f%% unexplained\t%s\n", (double)per_10000 / 100,
                       strrchr(*path, '/') + 1);
    }
    globfree(&found);
    ck_assert_int_lt(orr_median(shares), 500);
}
