/* The JSON tokenizer. Its texts are clean, its copies are strict JSON, and what a strict reader
 * takes, a tolerant one reads alike. */
#include "tests/fuzz/support/fuzz.h"

#include "traces/json/json.h"

static void check_text(OrrJsonText text)
{
    g_assert_true(text.length == 0 || g_utf8_validate_len(text.bytes, text.length, NULL));
}

static OrrJson *reader(const void *text, size_t size, OrrJsonMode mode)
{
    OrrJson *json = orr_json_new(NULL, mode);
    orr_json_set_text(json, text, size, "input", 1);
    return json;
}

/* Enters every container. Returns how many values there were. */
static size_t walk(OrrJson *json)
{
    size_t count = 0;
    for (size_t depth = 1; depth > 0;) {
        OrrJsonValue value;
        if (!orr_json_next(json, &value)) {
            depth--;
            continue;
        }
        count++;
        check_text(value.key);
        check_text(value.text);
        int64_t whole, rounded;
        orr_json_decimal(&value, 3, &rounded);
        if (orr_json_integer(&value, &whole))
            g_assert_true(orr_json_decimal(&value, 0, &rounded) && rounded == whole);
        depth += value.type >= ORR_JSON_ARRAY && orr_json_enter(json, value.type);
    }
    return count;
}

/* Copies and skips by turns. */
static void check_copies(OrrJson *json)
{
    OrrJsonValue value;
    for (bool skips = false; orr_json_next(json, &value); skips = !skips) {
        g_assert_true(orr_json_place(json).column >= 1);
        if (skips || value.type < ORR_JSON_ARRAY)
            continue;
        g_autoptr(GString) copy = g_string_new(NULL);
        orr_json_copy(json, copy);
        g_autoptr(OrrJson) again = reader(copy->str, copy->len, ORR_JSON_STRICT);
        walk(again);
        g_assert_true(orr_json_stopped(json) || orr_json_check(again, NULL));
    }
}

/* Where a second value follows at once, as in ["a"]false, a tolerant reader may see a bare quote.
 */
static bool is_one_value(const uint8_t *data, size_t size)
{
    g_autoptr(OrrJson) json = reader(data, size, ORR_JSON_STRICT);
    OrrJsonValue value;
    size_t count = 0;
    while (orr_json_next(json, &value))
        count++;
    return count == 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(OrrJson) strict = reader(data, size, ORR_JSON_STRICT);
    g_autoptr(OrrJson) tolerant = reader(data, size, ORR_JSON_TOLERANT);
    size_t count = walk(tolerant);
    bool same_count = walk(strict) == count;
    if (orr_json_check(strict, NULL) && is_one_value(data, size))
        g_assert_true(same_count && orr_json_check(tolerant, NULL));

    orr_json_set_text(tolerant, (const char *)data, size, "input", 1);
    check_copies(tolerant);
    return 0;
}
