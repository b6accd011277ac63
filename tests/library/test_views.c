/* Checked views: group D. */
#include "tests/library/kit.h"

#define SHAPE(...) .shape = LIST(uint64_t, __VA_ARGS__)
#define STRIDES(...) .strides = LIST(int64_t, __VA_ARGS__)
#define VIEW(...) (&(orr_view){__VA_ARGS__})

static orr_view_info info;
static orr_mapping mapping;

static orr_status check_view(const orr_view *view)
{
    return orr_view_check(sim, view->span.buffer, view, &info);
}

static orr_status open_on(orr_side side, const orr_view *view)
{
    return orr_view_open(sim, view->span.buffer, view, view->type, side, &mapping);
}

static const char *elements(const orr_view *view)
{
    uint8_t seen[16];
    OK(open_on(ORR_ON_HOST, view));
    OK(orr_view_read(sim, &mapping, seen, mapping.count));
    OK(orr_view_close(sim, &mapping));
    return text_of(seen, mapping.count);
}

TEST(views, d1_checks_run_in_order_and_map_nothing)
{
    start(NULL);
    orr_buffer buffer = buffer_of(64);
    static const uint64_t sizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 4, 8};
    for (orr_type type = ORR_BOOL; type <= ORR_F64; type++) {
        OK(check_view(VIEW(.span = READS(buffer), .type = type)));
        ck_assert_uint_eq(info.element_bytes, sizes[type]);
    }
    orr_view view = {.span = {buffer, .offset = 1, .bytes = 7}, .type = ORR_F64, SHAPE(9)};
    EXPECT(ORR_LAYOUT, orr_view_check(sim, buffer_of(64), &view, NULL));
    EXPECT(ORR_LENGTH, check_view(&view));
    view.span.bytes = 8;
    EXPECT(ORR_ALIGN, check_view(&view));
    view.span.offset = 8;
    EXPECT(ORR_LAYOUT, check_view(&view));
    assert_count(ORR_COUNT_READ_MAPS, 0);
}

TEST(views, d2_the_span_must_be_of_the_buffer)
{
    start(NULL);
    orr_view view = {.span = READS(buffer_of(4)), .type = ORR_U8, SHAPE(4), STRIDES(1)};
    OK(orr_view_check(sim, view.span.buffer, &view, NULL));
    EXPECT(ORR_LAYOUT, orr_view_check(sim, buffer_of(4), &view, NULL));
}

TEST(views, d3_the_span_holds_whole_aligned_elements)
{
    start(NULL);
    EXPECT(ORR_LENGTH, check_view(VIEW(.span = READS(buffer_of(4)), .type = ORR_F64)));
    orr_buffer loose;
    OK(orr_alloc(sim, &(orr_buffer_info){.bytes = 8, .alignment = 4}, &loose));
    EXPECT(ORR_ALIGN, check_view(VIEW(.span = READS(loose), .type = ORR_F64)));
    ck_assert(LAST->requested_bytes == 8 && LAST->available_bytes == 4);
    OK(check_view(VIEW(.span = READS(loose), .type = ORR_F32)));
}

TEST(views, d4_every_element_lies_in_the_span)
{
    start(NULL);
    orr_binding span = READS(buffer_of(4));
#define BOOLS(...) check_view(VIEW(.span = span, .type = ORR_BOOL, __VA_ARGS__))
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(5), STRIDES(1)));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(2, 2), STRIDES(1)));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(2), STRIDES(-1)));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(3), STRIDES(INT64_MIN)));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(2), STRIDES(INT64_MAX), .offset = 1));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(UINT64_MAX, 2), STRIDES(0, 0)));
    OK(BOOLS(SHAPE(0, 9), STRIDES(7, INT64_MAX), .offset = 4));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(0), STRIDES(1), .offset = 5));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(0), STRIDES(1), .offset = -1));
}

TEST(views, d5_a_write_view_reaches_no_element_twice)
{
    start(NULL);
    orr_binding span = WRITES(buffer_of(1 << 20));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(2, 2), STRIDES(1, 1)));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(2), STRIDES(0)));
    OK(BOOLS(SHAPE(1, 2), STRIDES(0, 1)));

    /* Interleaved and yet disjoint: only a small view is examined closely enough to tell. */
    OK(BOOLS(SHAPE(2048, 2), STRIDES(2, 3)));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(2049, 2), STRIDES(2, 3)));
    OK(BOOLS(SHAPE(100, 100), STRIDES(-100, 1), .offset = 9900));
    EXPECT(ORR_LAYOUT, BOOLS(SHAPE(100, 100), STRIDES(99, 1)));
    span.access = ORR_READ;
    OK(BOOLS(SHAPE(2, 2), STRIDES(1, 1)));
}

TEST(views, d6_a_contiguous_view_gives_a_flat_slice)
{
    start(NULL);
    orr_binding span = READS(buffer_with(BYTES(1, 0, 1, 0)));
    OK(open_on(ORR_ON_HOST, VIEW(.span = span, .type = ORR_BOOL, SHAPE(4), STRIDES(1))));
    ck_assert_str_eq(text_of(mapping.flat, mapping.count), "1,0,1,0");
    OK(BOOLS(SHAPE(2, 1, 2), STRIDES(1, 9, 2)));
    ck_assert(info.contiguous);
    OK(BOOLS(SHAPE(2, 2), STRIDES(2, 1)));
    ck_assert(!info.contiguous);

    orr_view empty = {.span = READS(buffer_of(0)), .type = ORR_BOOL, SHAPE(0), STRIDES(5)};
    OK(check_view(&empty));
    ck_assert(info.contiguous);
    ck_assert_str_eq(elements(&empty), "");
}

TEST(views, d7_other_views_walk_the_first_axis_fastest)
{
    start(NULL);
    orr_buffer buffer = buffer_with(BYTES(1, 0, 0, 1));
    orr_view view = {
        .span = {buffer, ORR_READ_WRITE}, .type = ORR_U8, SHAPE(2, 2), STRIDES(1, -2), .offset = 2};
    ck_assert_str_eq(elements(&view), "0,1,1,0");
    OK(open_on(ORR_ON_HOST, &view));
    ck_assert_ptr_null(mapping.flat);
    EXPECT(ORR_LENGTH, orr_view_write(sim, &mapping, BYTES(1, 2, 3)));
    OK(orr_view_write(sim, &mapping, BYTES(1, 2, 3, 4)));
    assert_bytes(buffer, "3,4,1,2");
}

TEST(views, d8_a_view_reports_its_layout)
{
    start(NULL);
    OK(check_view(VIEW(.span = {buffer_of(32), .offset = 4, .bytes = 20}, .type = ORR_F32,
                       SHAPE(2, 2), STRIDES(1, 3))));
    ck_assert(info.span_offset == 4 && info.span_bytes == 20);
    ck_assert(info.type == ORR_F32 && info.element_bytes == 4 && info.count == 4);
    ck_assert(info.rewinds[0] == -1 && info.rewinds[1] == -3);
}

TEST(views, d9_another_type_is_refused_before_mapping)
{
    start(NULL);
    orr_buffer floats;
    OK(orr_alloc(sim, &(orr_buffer_info){.bytes = 4, .type = ORR_F32, .one_type = true}, &floats));
    orr_view view = {.span = READS(floats), .type = ORR_F32};
    EXPECT(ORR_DTYPE, orr_view_open(sim, floats, &view, ORR_U32, ORR_ON_HOST, &mapping));
    EXPECT(ORR_DTYPE, open_on(ORR_ON_HOST, VIEW(.span = READS(floats), .type = ORR_U32)));
    assert_count(ORR_COUNT_READ_MAPS, 0);
    OK(open_on(ORR_ON_HOST, &view));
}

TEST(views, d10_host_access_maps_once_and_writes_through)
{
    start(NULL);
    static uint8_t seen[4096];
    orr_binding span = READS(buffer_of(8192));
    for (uint64_t count = 1; count <= 4096; count += 4095) {
        OK(open_on(ORR_ON_HOST, VIEW(.span = span, .type = ORR_U8, SHAPE(count), STRIDES(2))));
        OK(orr_view_read(sim, &mapping, seen, count));
    }
    orr_buffer buffer = buffer_of(3);
    OK(open_on(ORR_ON_HOST, VIEW(.span = WRITES(buffer), .type = ORR_U8, SHAPE(3), STRIDES(1))));
    ck_assert_uint_eq(mapping.span_bytes, 3);
    ((uint8_t *)mapping.flat)[1] = 7;
    assert_bytes(buffer, "0,7,0");
    assert_count(ORR_COUNT_READ_MAPS, 2);
    assert_count(ORR_COUNT_WRITE_MAPS, 1);
}

TEST(views, d11_l6_a_bad_mapping_can_be_retried)
{
    start(NULL);
    orr_view bytes = {.span = WRITES(buffer_of(4)), .type = ORR_U8, SHAPE(4), STRIDES(1)};
    OK(orr_switch_set(sim, ORR_MAPPING_SHORT, 1));
    EXPECT(ORR_LENGTH, open_on(ORR_ON_HOST, &bytes));
    ck_assert(LAST->requested_bytes == 4 && LAST->available_bytes == 1);
    OK(orr_switch_set(sim, ORR_MAPPING_SHORT, 0));
    OK(open_on(ORR_ON_HOST, &bytes));

    orr_view doubles = {.span = WRITES(buffer_of(8)), .type = ORR_F64};
    OK(orr_switch_set(sim, ORR_MAPPING_MISALIGNED, 1));
    EXPECT(ORR_ALIGN, open_on(ORR_ON_HOST, &doubles));
    ck_assert_uint_eq(LAST->requested_bytes, 8);
    OK(orr_switch_set(sim, ORR_MAPPING_MISALIGNED, 0));
    OK(open_on(ORR_ON_HOST, &doubles));
}

TEST(views, d12_each_side_reaches_only_its_own_buffers)
{
    start(NULL);
    orr_buffer hidden;
    orr_buffer host;
    OK(orr_alloc(sim, &(orr_buffer_info){.bytes = 1, .unmappable = true}, &hidden));
    OK(orr_alloc(sim, &(orr_buffer_info){.bytes = 1, .host_only = true}, &host));
    for (orr_access access = ORR_READ; access <= ORR_WRITE; access++) {
        EXPECT(ORR_UNSUPPORTED,
               open_on(ORR_ON_HOST, VIEW(.span = {hidden, .access = access}, .type = ORR_U8)));
        EXPECT(ORR_UNSUPPORTED,
               open_on(ORR_ON_DEVICE, VIEW(.span = {host, .access = access}, .type = ORR_U8)));
    }
    OK(open_on(ORR_ON_DEVICE, VIEW(.span = READS(hidden), .type = ORR_U8)));
    OK(open_on(ORR_ON_HOST, VIEW(.span = READS(host), .type = ORR_U8)));
}

TEST(views, d13_device_access_shows_no_bytes_and_is_released_once)
{
    start(NULL);
    uint8_t seen[2];
    OK(open_on(ORR_ON_DEVICE,
               VIEW(.span = READS(buffer_of(2)), .type = ORR_U8, SHAPE(2), STRIDES(1))));
    ck_assert(!mapping.span && !mapping.flat);
    EXPECT(ORR_UNSUPPORTED, orr_view_read(sim, &mapping, seen, 2));
    OK(orr_view_close(sim, &mapping));
    EXPECT(ORR_DOUBLE_FREE, orr_view_close(sim, &mapping));
    assert_sql("select kind, text from note where kind <> 'error' order by id",
               "device_view|shape=[2] strides=[1] offset=0;"
               "view_closed|shape=[2] strides=[1] offset=0");
    assert_count(ORR_COUNT_READ_MAPS, 0);
}

TEST(views, d14_many_readers_or_one_writer)
{
    start(NULL);
    orr_buffer buffer = buffer_of(1);
    orr_view read = {.span = READS(buffer), .type = ORR_U8};
    orr_view write = {.span = WRITES(buffer), .type = ORR_U8};
    OK(open_on(ORR_ON_HOST, &read));
    orr_mapping first = mapping;
    OK(open_on(ORR_ON_DEVICE, &read));
    OK(orr_view_close(sim, &mapping));
    EXPECT(ORR_BUSY, open_on(ORR_ON_HOST, &write));
    OK(orr_view_close(sim, &first));
    OK(open_on(ORR_ON_HOST, &write));
    EXPECT(ORR_BUSY, open_on(ORR_ON_HOST, &read));
    EXPECT(ORR_BUSY, open_on(ORR_ON_DEVICE, &write));
}
