/* The JSON writer. */
#include "tests/support/test.h"
#include "traces/json/writer.h"

#include <math.h>

static const char *write_sample(int line_depth)
{
    OrrJsonWriter writer = {.text = g_string_new(NULL), .line_depth = line_depth};
    orr_json_begin_object(&writer, NULL);
    orr_json_begin_array(&writer, "a");
    orr_json_put_decimal(&writer, NULL, -5, 3);
    orr_json_put_integer(&writer, NULL, INT64_MAX);
    orr_json_put_integer(&writer, NULL, ORR_NULL);
    orr_json_put_number(&writer, NULL, NAN);
    orr_json_put_number(&writer, NULL, 0.1);
    orr_json_end(&writer);
    orr_json_put_bool(&writer, "b", true);
    orr_json_end(&writer);
    return test_keep(g_string_free(writer.text, FALSE));
}

TEST(json_writer, minds_commas_and_lines)
{
    ck_assert_str_eq(write_sample(0),
                     "{\"a\":[-0.005,9223372036854775807,null,null,0.1],\"b\":true}");
    ck_assert_str_eq(
        write_sample(1),
        "{\n  \"a\": [-0.005, 9223372036854775807, null, null, 0.1],\n  \"b\": true\n}");
}

TEST(json_writer, any_text_stays_text)
{
    static const char hostile[] = "</script>\"\\\n\033[0m\xff\xe2\x80\xa8\xc3\xa9";
    g_autoptr(GString) out = g_string_new(NULL);
    orr_json_append_string(out, hostile, strlen(hostile));
    ck_assert_str_eq(out->str, "\"\\u003c/script>\\\"\\\\\\n\\u001b[0m\\ufffd\\u2028\xc3\xa9\"");
}
