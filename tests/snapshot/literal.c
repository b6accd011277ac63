/* Each token of a literal is one or two opcodes of protocol 2. */
#include "tests/snapshot/literal.h"

#include "tests/support/test.h"

#include <string.h>

static void put_number(GString *out, const char *opcode, uint64_t number, int size)
{
    g_string_append(out, opcode);
    for (int i = 0; i < size; i++)
        g_string_append_c(out, (char)(number >> 8 * i));
}

const char *test_write_pickle(const char *name, const char *literal)
{
    static const char *const opcodes[128] = {
        ['{'] = "}(", ['}'] = "u", ['['] = "](",   [']'] = "e",
        ['('] = "(",  [')'] = "t", ['T'] = "\x88", ['F'] = "\x89"};
    g_autoptr(GString) out = g_string_new("\x80\x02");
    for (const char *at = literal; *at;) {
        if (*at == '\'') {
            size_t length = strcspn(++at, "'");
            put_number(out, "X", length, 4);
            g_string_append_len(out, at, (gssize)length);
            at += length + 1;
        } else if (g_ascii_isdigit(*at) || *at == '-') {
            char *end = NULL;
            int64_t number = g_ascii_strtoll(at, &end, 10);
            put_number(out, "\x8a\x08", (uint64_t)number << (*end == 'M' ? 20 : 0), 8);
            at = end;
        } else {
            const char *opcode = opcodes[*at++ & 127];
            g_string_append(out, opcode ? opcode : "");
        }
    }
    g_string_append_c(out, '.');
    ck_assert(g_file_set_contents(name, out->str, (gssize)out->len, NULL));
    return name;
}
