/* Text for people, and numbers from them. */
#include "model/base/text.h"
#include "tests/support/test.h"

#define assert_label(label, expected) ck_assert_str_eq(test_keep(g_strdup((label).text)), expected)

TEST(text, quantities_have_three_digits_and_a_unit)
{
    assert_label(orr_duration(850), "850 ns");
    assert_label(orr_duration(12400), "12.4 us");
    assert_label(orr_duration(999700), "1.00 ms");
    assert_label(orr_duration(-1730000000), "-1.73 s");
    assert_label(orr_duration(INT64_MAX), "9223372037 s");
    assert_label(orr_duration(ORR_NULL), "-");
    assert_label(orr_size(512), "512 B");
    assert_label(orr_size(3 << 19), "1.50 MiB");
}

TEST(text, counts_and_shares)
{
    assert_label(orr_count(22290), "22,290");
    assert_label(orr_count(-123456), "-123,456");
    assert_label(orr_share(421, 1000), "42.1%");
    assert_label(orr_share(1, 0), "-");
    assert_label(orr_change(1000, 1032), "+3.2%");
    assert_label(orr_change(1000000, 999999), "+0.0%");
}

TEST(text, quantities_are_read_exactly)
{
    int64_t value = 0;
    ck_assert(orr_parse_size("4096", &value) && value == 4096);
    ck_assert(orr_parse_size("24GiB", &value) && value == 24LL << 30);
    ck_assert(orr_parse_size("1.5 GB", &value) && value == 1500000000);
    ck_assert(orr_parse_duration("0.29 s", &value) && value == 290000000);
    ck_assert(orr_parse_duration("9223372036854775807ns", &value) && value == INT64_MAX);
    double number = 0;
    ck_assert(orr_parse_number("-2.5e-1", &number) && number == -0.25);
}

static const char *const not_numbers[] = {"",
                                          ".",
                                          "nan",
                                          "inf",
                                          "0x10",
                                          "1e999",
                                          "1,5",
                                          " 1",
                                          "-1s",
                                          "1 2",
                                          "9999999999999999999s",
                                          "99999999TiB"};

TEST_LOOP(text, other_text_is_refused, G_N_ELEMENTS(not_numbers))
{
    int64_t value = 0;
    double number = 0;
    ck_assert(!orr_parse_number(not_numbers[_i], &number));
    ck_assert(!orr_parse_size(not_numbers[_i], &value));
    ck_assert(!orr_parse_duration(not_numbers[_i], &value));
}

TEST(text, control_codes_and_bad_bytes_are_escaped)
{
    ck_assert_str_eq(test_keep(orr_text_printable("é\033[2J\n\xff\xc2\x9b\xe2\x80\x8f")),
                     "é\\x1b[2J\\n\\xff\\u009b\\u200f");
    ck_assert_uint_eq(orr_text_columns("a核e\xcc\x81"), 4);
}

TEST(text, a_long_name_loses_its_least_telling_parts_first)
{
    const char *name =
        "void at::native::(anonymous namespace)::fill<4, at::Add<float> >(int, at::T)";
    ck_assert_str_eq(test_keep(orr_text_shorten(name, 0)), name);
    ck_assert_str_eq(test_keep(orr_text_shorten(name, 60)),
                     "at::native::(anonymous namespace)::fill<4, at::Add<float> >");
    ck_assert_str_eq(test_keep(orr_text_shorten(name, 30)), "fill<4, Add<float> >");
    ck_assert_str_eq(test_keep(orr_text_shorten(name, 14)), "fill<4, Add<>>");
    ck_assert_str_eq(test_keep(orr_text_shorten(name, 5)), "fill…");
    ck_assert_str_eq(
        test_keep(orr_text_shorten("std::enable_if<((8)>(0)), void>::type norm<8>(int)", 30)),
        "norm<8>(int)");
    ck_assert_str_eq(test_keep(orr_text_shorten("Memcpy HtoD (Pinned -> Device)", 12)),
                     "Memcpy HtoD…");
    ck_assert_str_eq(test_keep(orr_text_shorten("D:\\code\\model.py:88 (step)", 20)),
                     "…\\model.py:88 (step)");
    ck_assert_str_eq(test_keep(orr_text_shorten("核核核", 4)), "核…");
}

static const char *const stems[][2] = {
    {"ProfilerStep#12", "ProfilerStep#*"},
    {"train_step_3", "train_step_*"},
    {"Iteration 40", "Iteration *"},
    {"step[DECODE bs=32]", "step[DECODE bs=*]"},
    {"execute_context_1(888_788544)_generation_0(0)", "execute_context_*(*_*)_generation_*(*)"},
    {"## Call CompiledFxGraph fx3kabcdefghijklmnopqrstuvwxyz234567abcdefghijklmnop ##",
     "## Call CompiledFxGraph * ##"},
    {"<built-in method to of Tensor object at 0x7f12ab34cd50>",
     "<built-in method to of Tensor object at *>"},
    {"fused_0123456789abcdef_k", "fused_*_k"},
    {"triton_poi_fused_gelu_view_10", "triton_poi_fused_gelu_view_*"},
    {"triton_poi_fused_0", NULL},
    {"ampere_sgemm_128x64_nn", NULL},
    {"sm90_gemm_bf16bf16_f32f32_stage4", NULL},
    {"void k<128, f()::{lambda()#2}>(int)", NULL},
    {"aten::conv2d", NULL},
};

TEST_LOOP(text, a_stem_has_no_counter_or_hash, G_N_ELEMENTS(stems))
{
    const char *name = stems[_i][0];
    const char *stem = test_keep(orr_text_stem(name));
    ck_assert_str_eq(stem, stems[_i][1] ? stems[_i][1] : name);
    ck_assert(g_pattern_match_simple(stem, name));
}

TEST(text, an_operator_in_an_nvtx_range_has_its_plain_name_as_its_stem)
{
    ck_assert_str_eq(test_keep(orr_text_stem("aten::mm, op_id = 314290")), "aten::mm");
    ck_assert_str_eq(test_keep(orr_text_stem("aten::mm, seq = 1, op_id = 7, sizes = [[2]]")),
                     "aten::mm");
}

TEST(text, the_nearest_names_come_first)
{
    const char *names[] = {"report", "replay", "replay", "ampere_sgemm_128x64_nn", "export"};
    ck_assert_str_eq(test_keep(orr_text_nearest("relpay", names, 5, 2)), "'replay', 'report'");
    ck_assert_str_eq(test_keep(orr_text_nearest("*gem_*", names, 5, 1)),
                     "'ampere_sgemm_128x64_nn'");
    ck_assert_str_eq(test_keep(orr_text_nearest("sgemm", names, 5, 1)), "'ampere_sgemm_128x64_nn'");
    ck_assert_ptr_null(orr_text_nearest("x", names, 0, 1));
}
