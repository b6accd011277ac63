/* Mutations of text that has one record to a line. */
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

typedef struct {
    gssize start, length;
} Part;

static Part line_at(const GString *text, gssize at)
{
    gssize start = at;
    while (start > 0 && text->str[start - 1] != '\n')
        start--;
    while (at < (gssize)text->len && text->str[at++] != '\n')
        continue;
    return (Part){start, at - start};
}

static Part number_after(const GString *text, gssize at)
{
    at += (gssize)strcspn(text->str + at, "0123456789");
    return (Part){at, (gssize)strspn(text->str + at, "0123456789.")};
}

/* A member of an object, or an item of an array, with the comma before it. */
static Part member_after(const GString *text, gssize at)
{
    at += (gssize)strcspn(text->str + at, ",");
    return (Part){at, text->str[at] ? 1 + (gssize)strcspn(text->str + at + 1, ",}") : 0};
}

static void replace(GString *text, Part part, const char *with, gssize length)
{
    g_string_insert_len(g_string_erase(text, part.start, part.length), part.start, with, length);
}

size_t fuzz_mutate_lines(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "-1",
                                          "0.001",
                                          "64",
                                          "256",
                                          "65537",
                                          "2147483647",
                                          "4294967295",
                                          "4294967296",
                                          "2305843009213693",
                                          "4611686018427387",
                                          "1152921504606846976",
                                          "4611686018427387903",
                                          "9223372036854775807",
                                          "18446744073709551615",
                                          "null"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int action = g_rand_int_range(random, 0, 12);
    if (size == 0 || action > 6)
        return LLVMFuzzerMutate(data, size, max_size);

    const char *old = (const char *)data;
    g_autoptr(GString) text = g_string_new_len(old, (gssize)size);
    gssize here = g_rand_int_range(random, 0, (gint32)size);
    gssize there = g_rand_int_range(random, 0, (gint32)size);
    Part (*find)(const GString *, gssize) = action % 2 ? line_at : member_after;
    if (action < 2) {
        replace(text, find(text, here), "", 0);
    } else if (action < 4) {
        Part copied = find(text, there);
        replace(text, (Part){find(text, here).start, 0}, old + copied.start, copied.length);
    } else if (action == 4) {
        Part number = number_after(text, there);
        replace(text, number_after(text, here), old + number.start, number.length);
    } else {
        replace(text, number_after(text, here),
                numbers[g_rand_int_range(random, 0, G_N_ELEMENTS(numbers))], -1);
    }
    size = MIN(text->len, max_size);
    memcpy(data, text->str, size);
    return size;
}
