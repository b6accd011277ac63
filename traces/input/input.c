/* An input: a source of bytes and their text encoding. */
#include "traces/input/input.h"

#include "traces/input/source.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define BLOCK_BYTES (64 << 10)

typedef struct {
    const char *mark;
    size_t mark_bytes;
    size_t unit_bytes;
    bool big_endian;
} Encoding;

struct OrrInput {
    char *path;
    OrrByteSource *source;
    bool head_is_whole;
    Encoding encoding;
    gunichar high_surrogate; /* that awaits its other half */
    GString *ready;          /* decoded, and not yet read */
    size_t taken;            /* from `ready` */
    char *copy_path;
};

static Encoding detect_encoding(const unsigned char *head, size_t size)
{
    static const Encoding marked[] = {
        {"\xef\xbb\xbf", 3, 1, false}, {"\xff\xfe\0\0", 4, 4, false}, {"\0\0\xfe\xff", 4, 4, true},
        {"\xff\xfe", 2, 2, false},     {"\xfe\xff", 2, 2, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(marked); i++)
        if (size >= marked[i].mark_bytes && memcmp(head, marked[i].mark, marked[i].mark_bytes) == 0)
            return marked[i];
    /* Every text format starts with ASCII, which in UTF-16 is every other byte. */
    for (size_t low = 0; low < 2 && size >= 4; low++)
        if (head[low] && head[low + 2] && !head[1 - low] && !head[3 - low])
            return (Encoding){.unit_bytes = 2, .big_endian = low};
    return (Encoding){.unit_bytes = 1};
}

static void append_unit(OrrInput *input, gunichar unit)
{
    gunichar high = input->high_surrogate;
    input->high_surrogate = unit >= 0xd800 && unit < 0xdc00 ? unit : 0;
    if (high && unit >= 0xdc00 && unit < 0xe000)
        unit = 0x10000 + (high - 0xd800) * 0x400 + (unit - 0xdc00);
    else if (high)
        g_string_append_unichar(input->ready, 0xfffd);
    if (!input->high_surrogate)
        g_string_append_unichar(input->ready, g_unichar_validate(unit) ? unit : 0xfffd);
}

static void decode(OrrInput *input, const unsigned char *bytes, size_t size)
{
    size_t width = input->encoding.unit_bytes;
    if (width == 1) {
        g_string_append_len(input->ready, (const char *)bytes, (gssize)size);
        return;
    }
    for (size_t at = 0; at + width <= size; at += width) {
        gunichar unit = 0;
        for (size_t i = 0; i < width; i++)
            unit = unit << 8 | bytes[at + (input->encoding.big_endian ? i : width - 1 - i)];
        append_unit(input, unit);
    }
}

/* Makes the next block ready. Returns its size before decoding, or -1. */
static gssize read_block(OrrInput *input, GError **error)
{
    g_autofree unsigned char *block = g_malloc(BLOCK_BYTES);
    gssize size = orr_byte_source_read(input->source, block, BLOCK_BYTES, error);
    if (size < 0)
        return -1;
    size_t skipped = 0;
    if (!input->encoding.unit_bytes) {
        input->encoding = detect_encoding(block, (size_t)size);
        skipped = input->encoding.mark_bytes;
    }
    g_string_truncate(input->ready, 0);
    input->taken = 0;
    decode(input, block + skipped, (size_t)size - skipped);
    return size;
}

static OrrInput *input_new(const char *path)
{
    OrrInput *input = g_new0(OrrInput, 1);
    input->path = g_strdup(path);
    input->ready = g_string_new(NULL);
    return input;
}

static bool read_head(OrrInput *input, GError **error)
{
    gssize size = read_block(input, error);
    if (size < 0)
        return false;
    if (size == 0 && orr_input_was_cut(input))
        return orr_fail(
            error, ORR_ERROR_INPUT,
            "%s is a gzip file that is cut short or damaged at its start. Copy it again",
            input->path);
    input->head_is_whole = size < BLOCK_BYTES;
    return true;
}

OrrInput *orr_input_open(const char *path, const OrrProgress *progress, GError **error)
{
    g_autoptr(OrrInput) input = input_new(path);
    input->source = orr_byte_source_open(input->path, progress, error);
    return input->source && read_head(input, error) ? g_steal_pointer(&input) : NULL;
}

OrrInput *orr_input_open_memory(const char *path, const void *bytes, size_t size, GError **error)
{
    g_autoptr(OrrInput) input = input_new(path);
    input->source = orr_byte_source_open_memory(input->path, bytes, size);
    return read_head(input, error) ? g_steal_pointer(&input) : NULL;
}

void orr_input_close(OrrInput *input)
{
    if (!input)
        return;
    orr_byte_source_close(input->source);
    if (input->copy_path)
        g_unlink(input->copy_path);
    g_free(input->copy_path);
    g_string_free(input->ready, TRUE);
    g_free(input->path);
    g_free(input);
}

const char *orr_input_path(const OrrInput *input)
{
    return input->path;
}

OrrHead orr_input_head(const OrrInput *input)
{
    const GString *ready = input->ready;
    return (OrrHead){ready->str, ready->str + ready->len, input->head_is_whole};
}

gssize orr_input_read(OrrInput *input, void *buffer, size_t size, GError **error)
{
    if (input->taken == input->ready->len) {
        if (input->encoding.unit_bytes == 1)
            return orr_byte_source_read(input->source, buffer, size, error);
        if (read_block(input, error) < 0)
            return -1;
    }
    size = MIN(size, input->ready->len - input->taken);
    memcpy(buffer, input->ready->str + input->taken, size);
    input->taken += size;
    return (gssize)size;
}

bool orr_input_was_cut(const OrrInput *input)
{
    return orr_byte_source_was_cut(input->source);
}

static bool fail_to_copy(const OrrInput *input, GError **error)
{
    return orr_fail(error, ORR_ERROR_IO,
                    "%s: cannot unpack it into %s: %s. Unpack it yourself, or set TMPDIR",
                    input->path, g_get_tmp_dir(), g_strerror(errno));
}

static bool copy_rest(OrrInput *input, int file, GError **error)
{
    while (input->taken < input->ready->len) {
        ssize_t written =
            write(file, input->ready->str + input->taken, input->ready->len - input->taken);
        if (written < 0)
            return fail_to_copy(input, error);
        input->taken += (size_t)written;
        if (input->taken == input->ready->len && read_block(input, error) < 0)
            return false;
    }
    if (orr_input_was_cut(input))
        return orr_fail(error, ORR_ERROR_INPUT,
                        "%s is a gzip file that is cut short or damaged, and part of a database "
                        "cannot be read. Copy it again",
                        input->path);
    return true;
}

const char *orr_input_plain_path(OrrInput *input, GError **error)
{
    if (orr_byte_source_is_plain_file(input->source))
        return input->path;
    if (input->copy_path)
        return input->copy_path;
    int file = g_file_open_tmp("orrery-XXXXXX", &input->copy_path, NULL);
    if (file < 0) {
        fail_to_copy(input, error);
        return NULL;
    }
    bool copied = copy_rest(input, file, error);
    close(file);
    return copied ? input->copy_path : NULL;
}
