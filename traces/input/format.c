/* The marks of the formats that are read, and of those that people bring by mistake. */
#include "traces/input/format.h"

#include <string.h>

#define SUPPORTED                                                                                  \
    "orrery reads PyTorch profiler traces, Nsight Systems SQLite exports, PyTorch memory "         \
    "snapshots, ferrum traces, workload files and its own run databases"

#define NSIGHT_REPORT                                                                              \
    "is an Nsight Systems report (.nsys-rep), which only NVIDIA's tools can read. Run `nsys "      \
    "export --type sqlite` on it, and give orrery the .sqlite file"

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
    size_t offset;
    const char *magic;
    size_t length;
    const char *refusal;
} mistakes[] = {
    {0, MAGIC("version https://git-lfs"),
     "is a Git LFS pointer, not the file that it stands for. Fetch that with `git lfs pull`"},
    {0, MAGIC("/annex/objects/"),
     "is a git-annex pointer, not the file that it stands for. Fetch that with `git annex get`"},
    {0, MAGIC("NVIDIA Tegra Profiler Report"), NSIGHT_REPORT},
    {0, MAGIC("PK\3\4"), "is a zip archive. Unpack it with `unzip`, and give orrery what it holds"},
    {257, MAGIC("ustar"), "is a tar archive. Unpack it with `tar xf`, and give orrery the folder"},
    {0, MAGIC("\x1f\x8b"), "is compressed with gzip twice. Undo one with `gunzip`"},
    {0, MAGIC("\x28\xb5\x2f\xfd"), "is compressed with zstd. Unpack it with `unzstd`"},
    {0, MAGIC("\3757zXZ"), "is compressed with xz. Unpack it with `unxz`"},
    {0, MAGIC("BZh"), "is compressed with bzip2. Unpack it with `bunzip2`"},
    {0, MAGIC("\177ELF"), "is a program. Profile it, and give orrery the recording"},
};

/* Only to explain a file whose content says nothing. */
static const struct {
    const char *suffix;
    const char *refusal;
} suffixes[] = {
    {".nsys-rep", NSIGHT_REPORT},
    {".qdrep", NSIGHT_REPORT},
    {".ncu-rep", "is an Nsight Compute report, which has no timeline. Record with `nsys profile`"},
    {".pftrace", "is a Perfetto protobuf trace. " SUPPORTED},
};

/* The first of these keys in a JSON text decides. */
static const struct {
    const char *key;
    OrrFormat format;
} keys[] = {
    {"\"traceEvents\"", ORR_FORMAT_KINETO}, {"\"deviceProperties\"", ORR_FORMAT_KINETO},
    {"\"ph\"", ORR_FORMAT_KINETO},          {"\"ts_unix_nanos\"", ORR_FORMAT_FERRUM},
    {"\"op\"", ORR_FORMAT_SCRIPT},
};

static bool starts_with(const char *at, const char *end, const char *magic, size_t length)
{
    return end - at >= (ptrdiff_t)length && memcmp(at, magic, length) == 0;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && g_ascii_isspace(*at))
        at++;
    return at;
}

static const char *skip_comments(const char *at, const char *end)
{
    while (at < end && *at == '#') {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        at = line_end ? skip_blanks(line_end, end) : end;
    }
    return at;
}

static bool find_key(const char *at, const char *end, OrrFormat *out_format)
{
    for (; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            size_t length = strlen(keys[i].key);
            if (starts_with(at, end, keys[i].key, length) &&
                starts_with(skip_blanks(at + length, end), end, MAGIC(":"))) {
                *out_format = keys[i].format;
                return true;
            }
        }
    }
    return false;
}

/* Each returns NULL, or the reason for a refusal. */

static const char *detect_text(const char *head, const char *end, bool whole, OrrFormat *out_format)
{
    const char *first = skip_blanks(head, end);
    const char *at = skip_comments(first, end);
    if (first == end && whole)
        return "is empty. If a profiler wrote it, let the program finish, then copy it again";
    if (at < end && *at == '<')
        return "is a web page or XML, not a recording. If you downloaded it, use the raw file's "
               "link";
    if (starts_with(at, end, MAGIC("//")) || starts_with(at, end, MAGIC("/*")))
        return "starts with a comment, which JSON does not allow. Remove it";
    if (starts_with(at, end, MAGIC("```")))
        return "starts with a Markdown fence. Remove the lines with ```";
    if (at < end && *at != '{' && *at != '[')
        return "is not a recording. " SUPPORTED;

    /* With no key in sight, the likelier reader will say what is wrong, and where. */
    *out_format = at > first ? ORR_FORMAT_SCRIPT : ORR_FORMAT_KINETO;
    if (at > first || at == end || find_key(at, end, out_format) || *at == '[')
        return NULL;
    if (g_strstr_len(at, end - at, "\"nodes\"") && g_strstr_len(at, end - at, "\"schema\""))
        return "is a PyTorch execution trace, which has no times. Use the profiler's trace, from "
               "export_chrome_trace()";
    return whole ? "is JSON, but has neither a trace's \"traceEvents\" nor a workload file's "
                   "\"op\"; it may be cut short. " SUPPORTED
                 : NULL;
}

static const char *detect(const char *head, const char *end, bool whole, OrrFormat *out_format)
{
    if (starts_with(head, end, MAGIC("SQLite format 3\0"))) {
        *out_format = ORR_FORMAT_SQLITE;
        return NULL;
    }
    if (end - head > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5) {
        *out_format = ORR_FORMAT_SNAPSHOT;
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        if (end - head > (ptrdiff_t)mistakes[i].offset &&
            starts_with(head + mistakes[i].offset, end, mistakes[i].magic, mistakes[i].length))
            return mistakes[i].refusal;
    return detect_text(head, end, whole, out_format);
}

bool orr_format_detect(const char *path, const char *head, size_t size, bool whole,
                       OrrFormat *out_format, GError **error)
{
    const char *refusal = detect(head, head + size, whole, out_format);
    if (!refusal)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(path, suffixes[i].suffix) && g_str_has_suffix(refusal, SUPPORTED))
            refusal = suffixes[i].refusal;
    return orr_fail(error, ORR_ERROR_INPUT, "%s %s", path, refusal);
}
