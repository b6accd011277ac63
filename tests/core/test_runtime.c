/* The event queue, waits and tasks. */
#include "sim/core/runtime.h"
#include "tests/support/test.h"

static GString *order;

static void note(void *data)
{
    g_string_append(order, data);
}

TEST(runtime, A8_events_run_by_time_then_creation)
{
    order = g_string_new("");
    OrrQueue queue = {0};
    orr_queue_schedule(&queue, 20, note, "d");
    orr_queue_schedule(&queue, 10, note, "a");
    orr_queue_schedule(&queue, 10, note, "b");
    orr_queue_schedule(&queue, 10, note, "c");

    orr_queue_run_until(&queue, 15);
    ck_assert_str_eq(order->str, "abc");
    ck_assert_int_eq(queue.now_ns, 15);
    ck_assert(orr_queue_step(&queue));
    ck_assert_int_eq(queue.now_ns, 20);
    ck_assert(!orr_queue_step(&queue));
    orr_queue_clear(&queue);
    g_string_free(order, TRUE);
}

static OrrTask *task_of(OrrRuntime *runtime, OrrTime duration_ns, OrrMoment *start, OrrMoment *end)
{
    OrrTask *task = orr_task_new(runtime);
    task->duration_ns = duration_ns;
    task->start = start;
    task->end = end;
    return task;
}

TEST(runtime, a_task_starts_at_its_latest_cause_plus_lag)
{
    OrrRuntime runtime;
    orr_runtime_init(&runtime);
    OrrMoment early = ORR_MOMENT_INIT;
    OrrMoment late = ORR_MOMENT_INIT;
    OrrMoment start = ORR_MOMENT_INIT;
    OrrMoment end = ORR_MOMENT_INIT;
    orr_task_submit(task_of(&runtime, 100, NULL, &early));
    orr_task_submit(task_of(&runtime, 120, NULL, &late));
    OrrTask *task = task_of(&runtime, 5, &start, &end);
    orr_wait_for(&runtime, &task->wait, &early, 50, 1);
    orr_wait_for(&runtime, &task->wait, &late, 10, 2);
    orr_task_submit(task);

    orr_queue_run_until(&runtime.queue, 149);
    ck_assert_int_eq(start.at_ns, ORR_NULL);
    orr_queue_run_until(&runtime.queue, 200);
    ck_assert_int_eq(start.at_ns, 150);
    ck_assert_uint_eq(start.cause, 1);
    ck_assert_int_eq(end.at_ns, 155);
    orr_runtime_clear(&runtime);
}

TEST(runtime, memory_follows_the_work_in_flight)
{
    OrrRuntime runtime;
    orr_runtime_init(&runtime);
    for (int round = 0; round < 1000; round++) {
        OrrMoment end = ORR_MOMENT_INIT;
        orr_task_submit(task_of(&runtime, 7, NULL, &end));
        for (int follower = 0; follower < 3; follower++) {
            OrrTask *task = task_of(&runtime, 3, NULL, NULL);
            orr_wait_for(&runtime, &task->wait, &end, 0, 0);
            orr_task_submit(task);
        }
        while (orr_queue_step(&runtime.queue))
            continue;
    }
    ck_assert_int_eq(orr_runtime_now(&runtime), 10000);
    ck_assert_uint_eq(runtime.tasks->len, 4);
    ck_assert_uint_eq(runtime.watchers->len, 1 + 3);
    orr_runtime_clear(&runtime);
}
