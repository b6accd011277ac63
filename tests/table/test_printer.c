/* Tables in each style. */
#include "tests/support/test.h"
#include "traces/table/printer.h"
#include "traces/table/value.h"

#define KERNEL "void at::native::reduce_kernel<512, at::native::SumOp<float> >(at::native::Args)"

static const char *print(OrrPrintOptions options, const char *name, int rows)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    OrrPrinter *printer = orr_printer_new(
        out, options, (const char *const[]){"name", "busy_ns", "bytes", "percent", NULL});
    for (int row = 0; row < rows; row++) {
        orr_printer_text(printer, name);
        orr_printer_integer(printer, -12400);
        orr_printer_integer(printer, row ? ORR_NULL : 1536);
        orr_printer_real(printer, 100.0 / 3);
    }
    orr_printer_close(printer);
    ck_assert_int_eq(fclose(out), 0);
    return test_keep(text);
}

TEST(printer, aligns_columns_and_shows_units)
{
    ck_assert_str_eq(print((OrrPrintOptions){.indent = 1}, "矩阵乘", 2),
                     " name        busy     bytes  percent\n"
                     " ------  --------  --------  -------\n"
                     " 矩阵乘  -12.4 us  1.50 KiB    33.3%\n"
                     " 矩阵乘  -12.4 us         -    33.3%\n");
}

TEST_LOOP(printer, never_wraps_on_a_terminal, 70)
{
    size_t width = 40 + (size_t)_i;
    const char *text =
        print((OrrPrintOptions){.width = width, .terminal = true}, KERNEL, 1 + _i % 5);
    assert_contains(text, "reduce_kernel");
    assert_contains(text, "percent"); /* as a column, or in the note on those left out */
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        ck_assert_int_le(g_utf8_strlen(*line, -1), (glong)width);
}

TEST(printer, keeps_every_column_in_a_pipe)
{
    assert_contains(print((OrrPrintOptions){.width = 20}, KERNEL, 5), "1.50 KiB    33.3%\n");
}

TEST(printer, can_be_exact)
{
    assert_contains(print((OrrPrintOptions){.width = 20, .exact = true}, KERNEL, 1),
                    KERNEL "   -12400   1536  33.333333333333336\n");
}

TEST(printer, gives_programs_exact_values)
{
    ck_assert_str_eq(print((OrrPrintOptions){.style = ORR_STYLE_CSV}, "a", 2),
                     "name,busy_ns,bytes,percent\n"
                     "a,-12400,1536,33.333333333333336\na,-12400,,33.333333333333336\n");
    const char *json = print((OrrPrintOptions){.style = ORR_STYLE_JSON}, "a", 2);
    assert_contains(json, "-12400");
    assert_contains(json, "null");
    assert_contains(json, "33.333333333333336");
    ck_assert_str_eq(print((OrrPrintOptions){.style = ORR_STYLE_JSON}, "a", 0), "[]\n");
}

static const struct {
    OrrStyle style;
    const char *name, *shown;
} hostile[] = {
    {ORR_STYLE_TABLE, "a\033[2J\nb", "a\\x1b[2J\\nb"},
    {ORR_STYLE_CSV, "=1+1", "\n'=1+1,"},
    {ORR_STYLE_CSV, "'@sum", "\n''@sum,"},
    {ORR_STYLE_CSV, "-a,\"b\"\n", "\n\"'-a,\"\"b\"\"\n\","},
    {ORR_STYLE_CSV, "", "\n\"\","},
    {ORR_STYLE_JSON, "\"\033", "\"\\\"\\u001b\""},
    {ORR_STYLE_MARKDOWN, "a|b</script>\n*[x](y)", "| a\\|b&lt;/script&gt;\\\\n\\*\\[x\\](y) |"},
    {ORR_STYLE_MARKDOWN, "_snake_case_", "| \\_snake_case\\_ |"},
};

TEST_LOOP(printer, keeps_text_text, G_N_ELEMENTS(hostile))
{
    assert_contains(print((OrrPrintOptions){.style = hostile[_i].style}, hostile[_i].name, 1),
                    hostile[_i].shown);
}

static const struct {
    const char *heading;
    OrrUnit unit;
} headings[] = {
    {"idle_ns", ORR_UNIT_DURATION},         {"start_ns", ORR_UNIT_INSTANT},
    {"MAX(c.end_ns)", ORR_UNIT_INSTANT},    {"sum(end_ns - start_ns)", ORR_UNIT_DURATION},
    {"avg(bytes)", ORR_UNIT_SIZE},          {"count(bytes)", ORR_UNIT_NONE},
    {"bytes - duration_ns", ORR_UNIT_NONE}, {"sum(end_ns) / 1000", ORR_UNIT_NONE},
    {"bytes/duration_ns", ORR_UNIT_NONE},   {"", ORR_UNIT_NONE},
};

TEST_LOOP(printer, takes_units_from_headings, G_N_ELEMENTS(headings))
{
    size_t length;
    ck_assert_int_eq(orr_unit_of(headings[_i].heading, &length), headings[_i].unit);
}

#define PROSE "--scale 'kernel:fill<float>(Args)=0.5' is far too long to fit on one line of forty"

static const char *print_prose(OrrPrintOptions options)
{
    FILE *out = fopen("out", "w");
    OrrPrinter *printer =
        orr_printer_new(out, options, (const char *const[]){"message", "n", NULL});
    orr_printer_text(printer, PROSE);
    orr_printer_integer(printer, 7);
    orr_printer_close(printer);
    ck_assert_int_eq(fclose(out), 0);
    return test_read("out");
}

TEST(printer, wraps_prose_on_a_terminal_and_never_cuts_it)
{
    ck_assert_str_eq(print_prose((OrrPrintOptions){.width = 30, .terminal = true}),
                     "message                      n\n"
                     "---------------------------  -\n"
                     "--scale                      7\n"
                     "'kernel:fill<float>(Args)=0\n"
                     ".5' is far too long to fit\n"
                     "on one line of forty\n");
    assert_contains(print_prose((OrrPrintOptions){.width = 30}), PROSE "  7\n");
    assert_contains(print_prose((OrrPrintOptions){.style = ORR_STYLE_MARKDOWN}), "of forty | 7 |");
}
