/* Recordings whose times do not add up, and rules that need more than a plain trace gives. */
#include "model/workload/recording.h"
#include "sim/replay/replay.h"
#include "tests/support/test.h"

static OrrWorkload *workload;
static OrrReplay *replay;

static void begin(void)
{
    workload = orr_workload_new();
    orr_workload_add(workload, ORR_TABLE_PROCESS, &(OrrProcess){.rank = ORR_NULL32});
}

static void end(void)
{
    g_clear_pointer(&replay, orr_replay_free);
    g_clear_pointer(&workload, orr_workload_free);
}

static void call(int thread, const char *name, uint32_t correlation, OrrTime start_us,
                 OrrTime end_us)
{
    OrrCall item = {.recorded = {start_us * 1000, end_us * 1000},
                    .name = orr_names_add(workload->names, name),
                    .thread = orr_workload_thread(workload, 1, thread),
                    .correlation = correlation};
    orr_workload_add(workload, ORR_TABLE_CALL, &item);
}

static OrrId stream(int number)
{
    return orr_workload_stream(workload, orr_workload_device(workload, 1, 0), number);
}

static void kernel(int on, uint32_t correlation, OrrTime start_us, OrrTime end_us)
{
    OrrCommand item = {
        .recorded = {start_us * 1000, end_us * 1000},
        .bytes = ORR_NULL,
        .name = orr_names_add(workload->names, test_keep(g_strdup_printf("k%u", correlation))),
        .stream = stream(on),
        .correlation = correlation};
    orr_workload_add(workload, ORR_TABLE_COMMAND, &item);
}

/* Each command's start in microseconds after the first's, under one --scale. */
static const char *starts_under(const char *scale)
{
    ck_assert(orr_recording_link(&(OrrRecording){.workload = workload}, NULL));
    replay = orr_replay_new(workload, &(OrrStepOptions){0}, NULL);
    g_autoptr(OrrScenario) scenario = orr_scenario_new();
    ck_assert(orr_scenario_parse(scenario, "scale", scale, NULL));
    g_autoptr(OrrReplay) changed = orr_replay_change(replay, scenario, NULL);
    GString *starts = g_string_new("");
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++)
        g_string_append_printf(starts, "%s%" G_GINT64_FORMAT, id > 1 ? " " : "",
                               (orr_timeline_command(changed->timeline, id).start_ns -
                                changed->timeline->device_span.start_ns) /
                                   1000);
    end();
    return test_keep(g_string_free(starts, FALSE));
}

TEST(oddities, an_overlap_keeps_its_place_within_the_kernel_ahead)
{
    begin();
    call(1, "cudaLaunchKernel", 1, 0, 5);
    call(1, "cudaLaunchKernel", 2, 5, 10);
    kernel(7, 1, 10, 110);
    kernel(7, 2, 90, 200);
    ck_assert_str_eq(starts_under("kernel=2"), "0 160");
}

TEST(oddities, work_without_launches_follows_its_stream)
{
    begin();
    kernel(7, 0, 100, 200);
    kernel(7, 0, 201, 300);
    kernel(8, 0, 400, 500);
    ck_assert_str_eq(starts_under("kernel=2"), "0 201 300");
}

TEST(oddities, a_device_clock_that_is_behind_still_follows_its_launches)
{
    begin();
    call(1, "cudaLaunchKernel", 1, 5000, 5005);
    call(1, "cudaLaunchKernel", 2, 6000, 6005);
    kernel(7, 1, 0, 10);
    kernel(7, 2, 1000, 1010);
    ck_assert_str_eq(starts_under("host=0.5"), "0 500");
}

TEST(oddities, one_command_before_its_launch_moves_no_clock)
{
    begin();
    for (uint32_t i = 1; i <= 200; i++) {
        call(1, "cudaLaunchKernel", i, (OrrTime)i * 100, (OrrTime)i * 100 + 5);
        kernel(7, i, (OrrTime)i * 100 + 10, (OrrTime)i * 100 + 20);
    }
    kernel(8, 200, 150, 160);
    ck_assert(orr_recording_link(&(OrrRecording){.workload = workload}, NULL));
    replay = orr_replay_new(workload, &(OrrStepOptions){0}, NULL);
    ck_assert_int_eq(replay->timeline->device_span.start_ns, 10000);
    end();
}

TEST(oddities, work_whose_times_were_lost_does_not_widen_the_device_span)
{
    begin();
    for (uint32_t i = 1; i <= 3; i++) {
        call(1, "cudaLaunchKernel", i, (OrrTime)i * 1000, (OrrTime)i * 1000 + 5);
        kernel(7, i, 2010, 2020);
    }
    orr_commands(workload)[1].recorded = orr_commands(workload)[3].recorded = ORR_NO_SPAN;
    ck_assert_str_eq(starts_under("kernel=1"), "0 0 10");
}

TEST(oddities, a_sync_that_returns_a_little_early_still_waits)
{
    begin();
    call(1, "cudaLaunchKernel", 1, 0, 5);
    call(1, "cudaDeviceSynchronize", 2, 5, 1005);
    call(1, "cudaLaunchKernel", 3, 1100, 1105);
    kernel(7, 1, 10, 1010);
    kernel(7, 3, 1110, 1120);
    ck_assert_str_eq(starts_under("kernel=2"), "0 2095");
}

TEST(oddities, a_driver_call_inside_a_runtime_call_is_counted_once)
{
    begin();
    call(1, "cudaLaunchKernel", 1, 0, 100);
    call(1, "cuLaunchKernel", 2, 10, 90);
    call(1, "cudaLaunchKernel", 3, 100, 200);
    call(1, "cuLaunchKernel", 4, 110, 190);
    kernel(7, 2, 105, 106);
    kernel(7, 4, 205, 206);
    ck_assert_str_eq(starts_under("host=0.5"), "0 50");
}

TEST_LOOP(oddities, the_legacy_stream_takes_turns_with_blocking_ones_only, 2)
{
    begin();
    OrrId legacy = stream(7);
    OrrId other = stream(8);
    orr_streams(workload)[legacy].kind = ORR_STREAM_LEGACY;
    orr_streams(workload)[other].kind = _i ? ORR_STREAM_BLOCKING : ORR_STREAM_INDEPENDENT;
    call(1, "cudaLaunchKernel", 1, 0, 5);
    call(1, "cudaLaunchKernel", 2, 200, 205);
    kernel(8, 1, 10, 110);
    kernel(7, 2, 210, 220);
    ck_assert_str_eq(starts_under("kernel=5"), _i ? "0 502" : "0 200");
}

TEST(oddities, a_graphs_branches_fork_and_join)
{
    begin();
    call(1, "cudaGraphLaunch", 1, 0, 5);
    call(1, "cudaLaunchKernel", 2, 5, 10);
    kernel(7, 1, 10, 110);
    kernel(8, 1, 112, 212);
    kernel(7, 2, 214, 220);
    ck_assert_str_eq(starts_under("kernel=2"), "0 202 404");
}

TEST(oddities, a_kernel_that_waited_for_room_follows_the_one_that_filled_the_device)
{
    begin();
    call(1, "cudaLaunchKernel", 1, 0, 5);
    call(1, "cudaLaunchKernel", 2, 5, 10);
    kernel(7, 1, 10, 1010);
    kernel(8, 2, 990, 1000);
    ck_assert_str_eq(starts_under("kernel=0.5"), "0 490");
}

TEST(oddities, blocking_launches_are_recognized)
{
    begin();
    for (uint32_t i = 0; i < 3; i++) {
        call(1, "cudaLaunchKernel", 1 + i, 100 * (OrrTime)i, 100 * (OrrTime)i + 40);
        kernel(7, 1 + i, 100 * (OrrTime)i + 5, 100 * (OrrTime)i + 35);
    }
    ck_assert_str_eq(starts_under("kernel=2"), "0 130 260");
}

TEST(oddities, a_helper_thread_keeps_up_with_a_faster_run)
{
    begin();
    for (uint32_t i = 0; i < 40; i++)
        call(1, "cudaLaunchKernel", 10 + i, 100 * (OrrTime)i, 100 * (OrrTime)i + 10);
    for (uint32_t i = 0; i < 40; i++)
        kernel(7, 10 + i, 100 * (OrrTime)i + 15, 100 * (OrrTime)i + 165 - 60);
    call(2, "cudaLaunchKernel", 1, 3920, 3930);
    kernel(9, 1, 3935, 3940);
    /* The main thread's last launch moves from 3,900 to 7,800, and the helper's follows it. */
    const char *starts = starts_under("host:cudaLaunchKernel=11");
    ck_assert_str_eq(strrchr(starts, ' '), " 7920");
}

TEST(oddities, events_at_one_instant_cannot_wait_for_each_other)
{
    begin();
    call(1, "cudaLaunchKernel", 1, 0, 0);
    call(2, "cudaLaunchKernel", 2, 0, 0);
    kernel(7, 1, 0, 0);
    kernel(8, 2, 0, 0);
    workload->source.simulated = true;
    for (OrrId id = 1; id <= 2; id++)
        orr_workload_add(workload, ORR_TABLE_STATED_DEPENDENCY,
                         &(OrrDependency){.from = orr_point(ORR_POINT_COMMAND_END, id),
                                          .to = orr_point(ORR_POINT_COMMAND_START, 3 - id),
                                          .cause = ORR_CAUSE_STREAM_WAIT});
    ck_assert_str_eq(starts_under("kernel=2"), "0 0");
}

TEST(oddities, work_that_seems_to_start_during_a_polling_loop_follows_the_loop)
{
    begin();
    call(1, "cudaLaunchKernel", 1, 0, 5);
    for (uint32_t i = 1; i <= 3; i++)
        call(1, "cudaEventQuery", 1 + i, (OrrTime)i * 20, (OrrTime)i * 20 + 2);
    call(1, "cudaLaunchKernel", 5, 70, 75);
    kernel(7, 1, 10, 58);
    kernel(7, 5, 0, 0);
    orr_commands(workload)[2].recorded = ORR_NO_SPAN;
    ck_assert_str_eq(starts_under("kernel=2"), "0 96");
}

TEST_LOOP(oddities, a_what_if_makes_no_cycle_of_work_that_precedes_its_launch, 2)
{
    begin();
    OrrScope all = {{0, 200000}, .thread = orr_workload_thread(workload, 1, 1)};
    orr_workload_add(workload, ORR_TABLE_SCOPE, &all);
    call(1, "cudaMemcpy", 1, 0, 100);
    call(1, "cudaMemcpyAsync", 2, 110, 115);
    kernel(7, 2, 10, 20);
    kernel(7, 1, 30, 100);
    for (OrrId id = 1; id <= 2; id++) {
        orr_commands(workload)[id].kind = ORR_COMMAND_DOWNLOAD;
        orr_commands(workload)[id].host_memory = ORR_HOST_MEMORY_PAGEABLE;
    }
    ck_assert(orr_recording_link(&(OrrRecording){.workload = workload}, NULL));
    replay = orr_replay_new(workload, &(OrrStepOptions){0}, NULL);
    g_autoptr(OrrScenario) scenario = orr_scenario_new();
    orr_scenario_add(scenario, _i ? ORR_CHANGE_PINNED : ORR_CHANGE_GRAPH, "*", 1);
    OrrReplay *changed = orr_replay_change(replay, scenario, NULL);
    ck_assert_ptr_nonnull(changed);
    orr_replay_free(changed);
    end();
}

/* The call just added. */
static OrrCall *last_call(void)
{
    return &orr_calls(workload)[orr_workload_count(workload, ORR_TABLE_CALL)];
}

/* The work on the blocking stream has slack, so that only the rule can tell of the wait. */
TEST_LOOP(oddities, a_wait_for_the_legacy_stream_is_one_for_the_blocking_ones, 2)
{
    begin();
    OrrId legacy = stream(7);
    OrrId blocking = stream(8);
    orr_streams(workload)[legacy].kind = ORR_STREAM_LEGACY;
    orr_streams(workload)[blocking].kind = ORR_STREAM_BLOCKING;
    call(1, "cudaLaunchKernel", 1, 0, 5);
    kernel(8, 1, 10, 110);
    call(1, _i ? "cudaEventRecord" : "cudaGetDevice", 2, 500, 505);
    last_call()->stream = legacy;
    call(1, _i ? "cudaEventSynchronize" : "cudaStreamSynchronize", 3, 510, 515);
    last_call()->stream = _i ? 0 : legacy;
    call(1, "cudaLaunchKernel", 4, 520, 525);
    kernel(9, 4, 530, 540);
    ck_assert_str_eq(starts_under("kernel=10"), "0 1019");
}

TEST(oddities, a_device_synchronize_waits_for_the_device_that_it_names)
{
    begin();
    call(1, "cudaLaunchKernel", 1, 0, 5);
    kernel(7, 1, 10, 110);
    call(1, "cudaLaunchKernel", 2, 10, 15);
    kernel(7, 2, 20, 30);
    OrrId other = orr_workload_stream(workload, orr_workload_device(workload, 1, 1), 7);
    orr_commands(workload)[2].stream = other;
    call(1, "cudaDeviceSynchronize", 3, 510, 515);
    last_call()->device = orr_workload_device(workload, 1, 0);
    call(1, "cudaLaunchKernel", 4, 520, 525);
    kernel(9, 4, 530, 540);
    ck_assert_str_eq(starts_under("kernel=10"), "0 10 1019");
}

TEST(oddities, calls_are_known_by_name)
{
    ck_assert_int_eq(orr_call_kind_of("hipExtModuleLaunchKernel"), ORR_CALL_LAUNCH);
    ck_assert_int_eq(orr_call_kind_of("cudaGraphAddKernelNode"), ORR_CALL_OTHER);
    ck_assert_int_eq(orr_call_kind_of("cuMemcpyDtoHAsync"), ORR_CALL_COPY_ASYNC);
    ck_assert_int_eq(orr_call_kind_of("hipMemcpyWithStream"), ORR_CALL_COPY);
    ck_assert_int_eq(orr_call_kind_of("cudaFreeAsync"), ORR_CALL_OTHER);
    ck_assert_int_eq(orr_call_kind_of("cuMemFree"), ORR_CALL_FREE);
    ck_assert_int_eq(orr_call_kind_of("cuCtxSynchronize"), ORR_CALL_DEVICE_SYNC);
}
