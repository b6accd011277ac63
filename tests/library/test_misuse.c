/* Bad arguments, callbacks that call back, and threads. */
#include "tests/library/kit.h"

#define BAD_ENUM 1000

TEST(misuse, a_null_simulator_is_refused)
{
    orr_buffer buffer;
    EXPECT(ORR_INVALID, orr_create(NULL, NULL));
    EXPECT(ORR_INVALID, orr_alloc(NULL, &(orr_buffer_info){0}, &buffer));
    EXPECT(ORR_INVALID, orr_shutdown(NULL));
    assert_contains(orr_last_error(NULL)->message, "orr_create()");
    ck_assert(orr_now(NULL) == 0 && orr_counter_get(NULL, ORR_COUNT_FREES) == 0);
    ck_assert(!orr_switch_get(NULL, ORR_SPAWN_FAILS) && !orr_status_name(BAD_ENUM));
    orr_destroy(NULL);
}

/* Checks that the calls so far left only errors behind, beside one buffer and one dispatch. */
static void assert_unchanged(void)
{
    assert_sql("select group_concat(name) from host_call", "orr_alloc,orr_dispatch");
    ck_assert_int_eq(stream_state(MAIN), ORR_STREAM_READY);
}

TEST(misuse, null_arguments_are_invalid_and_change_nothing)
{
    start(NULL);
    orr_buffer buffer = buffer_of(4);
    orr_fence fence = DISPATCH(MAIN, .name = "k");
    orr_view view = {.span = READS(buffer), .type = ORR_U8};
    const orr_status results[] = {
        orr_device_describe(sim, 0, NULL),
        orr_alloc(sim, NULL, &buffer),
        orr_alloc(sim, &(orr_buffer_info){0}, NULL),
        orr_buffer_describe(sim, buffer, NULL),
        orr_buffer_list(sim, NULL, 0, NULL),
        orr_buffer_list(sim, NULL, 1, &(size_t){0}),
        orr_pool_describe(sim, 0, ORR_POOL_ALL, NULL),
        orr_pack(sim, NULL, 1, NULL, NULL),
        orr_upload(sim, NULL, 1),
        orr_upload(sim, &(orr_transfer){buffer, .bytes = 1}, 1),
        orr_download(sim, &(orr_transfer){buffer, .bytes = 1}, 1),
        orr_check(sim, NULL, 1, true),
        orr_import(sim, NULL, 1),
        orr_view_check(sim, buffer, NULL, NULL),
        orr_view_check(sim, buffer, &(orr_view){.type = ORR_U8, .rank = 1}, NULL),
        orr_view_open(sim, buffer, &view, ORR_U8, ORR_ON_HOST, NULL),
        orr_view_read(sim, NULL, NULL, 0),
        orr_view_close(sim, NULL),
        orr_define(sim, NULL),
        orr_define(sim, &(orr_kernel){0}),
        orr_load_costs(sim, NULL),
        orr_compile(sim, NULL, NULL),
        orr_stream_create(sim, 0, NULL, NULL),
        orr_encode(sim, MAIN, NULL),
        ENCODE(MAIN, .name = NULL),
        ENCODE(MAIN, .name = "k", .binding_count = 1),
        ENCODE(MAIN, .name = "k", .metadata_bytes = 1),
        ENCODE(MAIN, .op = ORR_OP_REPLAY),
        ENCODE(MAIN, .op = ORR_OP_DOWNLOAD, .transfer = {buffer, .bytes = 1}),
        orr_encode_capture(sim, MAIN, NULL),
        orr_encode_capture(sim, MAIN, &(orr_capture){.program = "p", .segment_count = 1}),
        (ENCODE(MAIN, .name = "k"), TRY_SUBMIT(MAIN, .request_count = 1)),
        orr_dispatch_timed(sim, MAIN, &(orr_command){.name = "k"}, NULL),
        orr_stream_query(sim, MAIN, NULL),
        orr_fence_query(sim, fence, NULL),
        orr_fence_describe(sim, fence, NULL),
        orr_fence_reserve(sim, NULL),
        orr_scope_begin(sim, NULL, false),
        orr_window_open(sim, NULL),
        orr_window_close(sim, 0, NULL),
        orr_note(sim, NULL, NULL, NULL, 0),
        orr_diagnose(sim, "kind", NULL),
        orr_raise(sim, NULL),
        orr_sql(sim, NULL, NULL, NULL),
        orr_sql(sim, "select 1", NULL, NULL),
        orr_readback_pattern(sim, NULL, 1),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        ck_assert_msg(results[i] == ORR_INVALID, "call %zu is %s", i, orr_status_name(results[i]));
    assert_count(ORR_COUNT_ERRORS, G_N_ELEMENTS(results));
    assert_unchanged();
}

TEST(misuse, numbers_out_of_range_are_refused_and_change_nothing)
{
    start(NULL);
    orr_buffer buffer = buffer_of(4);
    orr_fence fence = DISPATCH(MAIN, .name = "k");
    const orr_status results[] = {
        orr_device_control(sim, 1, ORR_FLUSH),
        orr_device_control(sim, 0, BAD_ENUM),
        orr_alloc(sim, &(orr_buffer_info){.device = UINT32_MAX}, &buffer),
        orr_alloc(sim, &(orr_buffer_info){.type = BAD_ENUM}, &buffer),
        orr_alloc(sim, &(orr_buffer_info){.usage = BAD_ENUM}, &buffer),
        orr_alloc(sim, &(orr_buffer_info){.alignment = UINT64_C(1) << 63}, &buffer),
        orr_pool_select(sim, 0, ORR_POOL_ALL),
        orr_upload(sim, &(orr_transfer){buffer, .type = BAD_ENUM}, 1),
        orr_view_check(sim, buffer, &(orr_view){.span = READS(buffer), .type = BAD_ENUM}, NULL),
        orr_define(sim, &(orr_kernel){.name = "k", .token_ns = -1}),
        ENCODE(MAIN, .op = BAD_ENUM),
        ENCODE(MAIN, .name = "k", .phase = BAD_ENUM),
        ENCODE(MAIN, .name = "k", .duration_ns = -1),
        ENCODE(MAIN, .name = "k", BINDINGS({buffer, .access = BAD_ENUM})),
        (ENCODE(MAIN, .name = "k"), TRY_SUBMIT(MAIN, .timing = BAD_ENUM)),
        orr_fence_error(sim, fence, 1),
        orr_think(sim, -1),
        orr_think(sim, INT64_MAX),
        orr_scope_end(sim),
        orr_raise(sim, &(orr_error){.kind = BAD_ENUM, .message = "m"}),
        orr_inject(sim, BAD_ENUM, NULL),
        orr_force(sim, 0, BAD_ENUM, NULL),
        orr_force(sim, UINT64_MAX, ORR_FORCE_PENDING, NULL),
        orr_switch_set(sim, BAD_ENUM, 1),
        orr_hold(sim, BAD_ENUM, ORR_HOLD_ARM, NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        ck_assert_msg(results[i] == ORR_INVALID, "call %zu is %s", i, orr_status_name(results[i]));
    EXPECT(ORR_LIMIT, orr_upload(sim, &(orr_transfer){0}, SIZE_MAX));
    EXPECT(ORR_LIMIT, ENCODE(MAIN, .name = "k", .binding_count = SIZE_MAX));
    EXPECT(ORR_LIMIT, ENCODE(MAIN, .name = "k", NODE(UINT32_MAX)));
    EXPECT(ORR_RANGE, ENCODE(MAIN, .name = "k", BINDINGS({buffer, .offset = UINT64_MAX})));
    EXPECT(ORR_FREED, orr_synchronize(sim, (orr_stream){.id = UINT64_MAX}));
    EXPECT(ORR_FREED, orr_wait(sim, (orr_fence){0}));
    EXPECT(ORR_FREED, orr_view_read(sim, &(orr_mapping){0}, NULL, 0));
    assert_unchanged();
}

TEST(misuse, a_struct_may_come_from_a_later_version)
{
    start(NULL);
    struct {
        orr_buffer_info known;
        uint64_t later;
    } request = {.known = {.size = sizeof request, .bytes = 1}};
    orr_buffer buffer;
    OK(orr_alloc(sim, &request.known, &buffer));
    request.later = 1;
    EXPECT(ORR_UNSUPPORTED, orr_alloc(sim, &request.known, &buffer));
    OK(orr_buffer_describe(sim, buffer, &request.known));
    ck_assert(request.known.size == sizeof request && request.later == 1);
    request.known.size = 8;
    EXPECT(ORR_INVALID, orr_alloc(sim, &request.known, &buffer));
    EXPECT(ORR_INVALID, orr_buffer_describe(sim, buffer, &request.known));
}

static int call_back(const orr_kernel_call *call G_GNUC_UNUSED, void *status)
{
    *(orr_status *)status = orr_think(sim, 1);
    orr_destroy(sim);
    return orr_now(sim) != 5;
}

TEST(misuse, a_kernel_cannot_call_its_own_simulator)
{
    start(NULL);
    orr_status status = ORR_OK;
    OK(orr_define(
        sim, &(orr_kernel){.name = "k", .fixed_ns = 5, .function = call_back, .data = &status}));
    OK(orr_dispatch_timed(sim, MAIN, &(orr_command){.name = "k"}, &(orr_dispatch_times){0}));
    EXPECT(ORR_CONTRACT, status);
}

enum {
    THREADS = 4,
    ROUNDS = 200
};

/* Counts to ROUNDS on a stream of its own, and returns the rounds in which all went well. */
static void *count_up(void *data)
{
    uint8_t number = (uint8_t)GPOINTER_TO_INT(data);
    orr_stream stream;
    orr_buffer one;
    orr_buffer total;
    bool failed = orr_stream_create(sim, 0, NULL, &stream) ||
                  orr_alloc(sim, &(orr_buffer_info){.bytes = 1}, &one) ||
                  orr_alloc(sim, &(orr_buffer_info){.bytes = 1}, &total) ||
                  orr_upload(sim, &(orr_transfer){one, .from = "\1", .bytes = 1}, 1);
    int good = 0;
    for (int round = 1; round <= ROUNDS && !failed; round++) {
        uint8_t seen = 0;
        TRY_DISPATCH(stream, .name = "add_u8", .duration_ns = number,
                     BINDINGS(READS(one), READS(total), WRITES(total)));
        orr_download(sim, &(orr_transfer){total, .to = &seen, .bytes = 1}, 1);
        orr_raise(sim, &(orr_error){.kind = ORR_PLAN, .message = "mine", .request = number});
        g_thread_yield();
        good += seen == round && LAST->request == number;
    }
    return GINT_TO_POINTER(good);
}

TEST(threads, share_a_simulator_and_each_has_its_own_last_error)
{
    start("submit_ns=2");
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = g_thread_new("user", count_up, GINT_TO_POINTER(i + 1));
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(GPOINTER_TO_INT(g_thread_join(threads[i])), ROUNDS);
    ck_assert_int_eq(LAST->kind, ORR_OK);
    assert_count(ORR_COUNT_RACES, 0);
    assert_sql("select count(*) from host_call a join host_call b on b.id = a.id + 1 "
               "where b.start_ns < a.end_ns",
               "0");
}

TEST(misuse, a_message_says_what_to_change)
{
    start("memory_bytes=1000 max_allocation_bytes=100");
    orr_buffer buffer = buffer_of(16);
    orr_buffer large;
    EXPECT(ORR_OOM, orr_alloc(sim, &(orr_buffer_info){.bytes = 101}, &large));
    assert_contains(LAST->message, "raise its max_allocation_bytes");

    orr_mapping mapping;
    orr_view view = {.type = ORR_F32};
    EXPECT(ORR_DTYPE, orr_view_open(sim, buffer, &view, ORR_I32, ORR_ON_HOST, &mapping));
    assert_contains(LAST->message, "elements are f32");
    view = (orr_view){.span.access = ORR_READ,
                      .type = ORR_F32,
                      .shape = LIST(uint64_t, UINT64_C(1) << 62),
                      .strides = LIST(int64_t, 0)};
    EXPECT(ORR_LAYOUT, orr_view_check(sim, buffer, &view, NULL));
    assert_contains(LAST->message, "give smaller extents");

    taint(buffer, 5, 4, "syntax");
    EXPECT(ORR_UNWRITTEN, check(buffer, 2, 6));
    assert_contains(LAST->message, "bytes [5, 8) of buffer 1");
    OK(orr_free(sim, buffer));
    EXPECT(ORR_DOUBLE_FREE, orr_free(sim, buffer));
    assert_sql("select text from note where subject = 'double_free'",
               "orr_free: buffer 1 has been freed already; do not use its handle again");
}
