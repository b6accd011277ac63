/* What must hold of any run, on seeded workloads with faults. */
#include "tests/script/script_test.h"
#include "tests/support/random_workload.h"

/* Each counts the rows that break it. */
static const struct {
    const char *name, *sql;
} invariants[] = {
    {"nothing ends before it starts",
     "select count(*) from (select start_ns, end_ns from command union all select start_ns, end_ns "
     "from host_call union all select start_ns, end_ns from scope union all select alloc_ns, "
     "free_ns from allocation) where start_ns < 0 or end_ns < start_ns"},
    {"the host makes one call at a time, in order",
     "select count(*) from (select start_ns, lag(end_ns) over (order by id) as before from "
     "host_call) where start_ns < before"},
    {"a stream runs one command at a time, in order",
     "select count(*) from (select start_ns, lag(end_ns) over (partition by device, stream order "
     "by id) as before from command) where start_ns < before"},
    {"no command starts before it is submitted",
     "select count(*) from command c join submission s on s.id = c.submission_id where c.start_ns "
     "< s.start_ns"},
    {"every submission has one fence, which resolves",
     "select count(*) from submission s where 1 != (select count(*) from fence where submission_id "
     "= s.id and end_ns not null and outcome in ('succeeded', 'failed_quiescent'))"},
    {"a fence ends with its last command",
     "select count(*) from fence f join (select submission_id, max(end_ns) as end_ns from command "
     "group by 1) c using (submission_id) where f.end_ns != c.end_ns"},
    {"every buffer is freed", "select count(*) from allocation where free_ns is null"},
    {"memory in use is reserved, and comes back to nothing",
     "select sum(allocated_bytes < 0 or allocated_bytes > reserved_bytes) + (select "
     "allocated_bytes from memory order by time_ns desc, id desc limit 1) from memory"},
    {"an unchanged replay keeps the library's times",
     "select count(*) from command where start_ns != recorded_start_ns or end_ns != "
     "recorded_end_ns"},
    {"there is no leak or deadlock", "select count(*) from diagnostic where kind != 'race'"},
};

static const char *write_workload(const char *name, int seed, double kernel_factor)
{
    return test_write(name, test_random_workload((RandomWorkload){
                                .seed = (uint64_t)seed,
                                .actions = 300,
                                .streams = 1 + seed % 5,
                                .steps = seed % 4,
                                .buffers = 1 + seed % 7,
                                .waits = seed % 8 != 0,
                                .segments = true,
                                .faults = true,
                                .kernel_factor = kernel_factor,
                            }));
}

TEST_LOOP(random_workload, keeps_every_invariant, 24)
{
    ORRERY_OK("replay", write_workload("w.jsonl", _i, 1), "-o", "run.db");
    ck_assert_int_gt(test_sql_int("run.db", "select count(*) from command"), 100);
    for (size_t i = 0; i < G_N_ELEMENTS(invariants); i++) {
        const char *broken = test_sql("run.db", invariants[i].sql);
        ck_assert_msg(g_str_equal(broken, "0"), "seed %d breaks \"%s\": %s", _i, invariants[i].name,
                      broken);
    }
}

/* Stands before a workload's sink, where a row that came twice would replace the first. */
static void (*keep_row)(OrrSink *sink, OrrTable table, OrrId id, const void *row);
static OrrId rows_put[ORR_TABLE_COUNT];

static void count_row(OrrSink *sink, OrrTable table, OrrId id, const void *row)
{
    rows_put[table]++;
    keep_row(sink, table, id, row);
}

TEST_LOOP(random_workload, resolves_each_fence_and_ends_each_command_once, 8)
{
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    keep_row = workload->sink.put;
    workload->sink.put = count_row;
    memset(rows_put, 0, sizeof rows_put);
    ck_assert_str_eq(run_text(test_read(write_workload("w.jsonl", _i, 1)), false, workload), "ok");

    ck_assert_uint_gt(rows_put[ORR_TABLE_FENCE], 50);
    ck_assert_uint_eq(rows_put[ORR_TABLE_FENCE], rows_put[ORR_TABLE_BATCH]);
    static const OrrTable tables[] = {ORR_TABLE_FENCE, ORR_TABLE_BATCH, ORR_TABLE_COMMAND,
                                      ORR_TABLE_ALLOCATION};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        ck_assert_uint_eq(rows_put[tables[i]], orr_workload_count(workload, tables[i]));
}

TEST_LOOP(random_workload, gives_one_digest_in_two_processes, 8)
{
    static const char digest[] = "select digest from run";
    ORRERY_OK("replay", write_workload("first.jsonl", _i, 1), "-o", "first.db");
    ORRERY_OK("replay", write_workload("second.jsonl", _i, 1), "-o", "second.db");
    ORRERY_OK("replay", write_workload("other.jsonl", _i, 2), "-o", "other.db");
    ck_assert_str_eq(test_sql("first.db", digest), test_sql("second.db", digest));
    ck_assert_str_ne(test_sql("first.db", digest), test_sql("other.db", digest));
}

TEST(random_workload, meets_every_kind_of_fault)
{
    const char *text = test_read(write_workload("w.jsonl", 1, 1));
    for (int seed = 2; seed < 6; seed++)
        text = test_keep(g_strconcat(text, test_read(write_workload("w.jsonl", seed, 1)), NULL));
    static const char *const kinds[] = {"oom",      "poisoned",      "invalid",
                                        "dispatch", "not_submitted", "unwritten"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        assert_contains(text, test_keep(g_strdup_printf("\"expect\": \"%s\"", kinds[i])));
}
