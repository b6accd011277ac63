/* Several inputs as one run. */
#include "tests/support/recording.h"

#include <glib/gstdio.h>
#include <unistd.h>

/* One kernel, named as its file is. A negative rank is left out. */
static const char *write_trace(const char *path, int rank)
{
    g_autofree char *text = g_strdup_printf(
        "{'distributedInfo': {'rank': %d}, 'traceEvents': [{'ph': 'X', 'cat': 'kernel', "
        "'name': '%s', 'pid': 0, 'tid': 7, 'ts': 5, 'dur': 1}]}",
        rank, path);
    return test_write(path, test_json(text));
}

static const char *file_of_rank(const OrrWorkload *workload, int32_t rank)
{
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++) {
        const OrrCommand *command = &orr_commands(workload)[id];
        if (orr_processes(workload)[orr_stream_process(workload, command->stream)].rank == rank)
            return orr_workload_text(workload, command->name);
    }
    return "";
}

TEST(load, a_folder_is_read_in_natural_order_without_its_clutter)
{
    g_mkdir("job", 0700);
    write_trace("job/worker10.json", -1);
    write_trace("job/worker9.json", -1);
    write_trace("job/.worker9.json.swp", -1);
    test_write("job/notes.txt", "second try");
    test_write("job/steps.jsonl", test_json("{'op': 'think', 'ns': 1}"));
    g_autoptr(OrrWorkload) workload = test_load("job");
    ck_assert_uint_eq(orr_workload_count(workload, ORR_TABLE_PROCESS), 2);
    ck_assert_str_eq(file_of_rank(workload, 0), "job/worker9.json");
    ck_assert_str_eq(file_of_rank(workload, 1), "job/worker10.json");
    assert_contains(test_diagnostics(workload), "skipped_file:2");
}

TEST(load, a_stated_rank_wins_over_the_order)
{
    g_autoptr(OrrWorkload) workload = test_load(write_trace("a.json", 1), write_trace("b.json", 0));
    ck_assert_str_eq(file_of_rank(workload, 0), "b.json");
}

TEST(load, refuses_what_makes_no_run)
{
    assert_contains(test_refusal(write_trace("a.json", 2), write_trace("b.json", 2)),
                    "a.json and b.json are both rank 2");
    assert_contains(test_refusal("a.json", test_write("w.jsonl", test_json("{'op': 'think'}"))),
                    "w.jsonl is a workload file");
    assert_contains(test_refusal(test_write("c.json", "[]"), test_write("d.json", "[]")),
                    "c.json has no device work");
    g_mkdir("job", 0700);
    assert_contains(test_refusal("job"), "job is a folder with no profiler's recording");
    test_write("job/a.json", "version https://git-lfs.github.com/spec/v1");
    assert_contains(test_refusal("job"), "git lfs pull");
}

TEST(load, reads_a_pipe)
{
    const char *text = test_read(write_trace("a.json", 0));
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], text, strlen(text)), (int)strlen(text));
    close(ends[1]);
    g_autoptr(OrrWorkload) workload = test_load(test_keep(g_strdup_printf("/dev/fd/%d", ends[0])));
    close(ends[0]);
    ck_assert_str_eq(file_of_rank(workload, 0), "a.json");
}
