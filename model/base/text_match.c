/* Tells which names are alike: their stems, and the nearest to a mistyped one (text.h). */
#include "model/base/text.h"

#include <string.h>

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"
#define BASE32 "abcdefghijklmnopqrstuvwxyz234567"

/* A number is a counter when it follows one of these, with at most one separator between. */
static const char *const counter_words[] = {"step", "iter", "iteration", "epoch", "batch", "="};

static bool follows(const char *name, const char *at, const char *word)
{
    size_t length = strlen(word);
    return (size_t)(at - name) >= length && g_ascii_strncasecmp(at - length, word, length) == 0;
}

static bool is_counter(const char *name, const char *digits, size_t length)
{
    if (digits == name || g_ascii_isalpha(digits[length]))
        return false;
    if (digits[-1] == '#')
        return !follows(name, digits, ")#"); /* "{lambda()#2}" is part of a C++ name */
    /* The compiler numbers the kernels that it fuses, and anew at each compilation. */
    if (g_str_has_prefix(name, "triton_") && digits[-1] == '_' && digits[length] == '\0')
        return !follows(name, digits, "_fused_"); /* then the number is all that it has */
    const char *word_end = digits - (strchr(" _-:", digits[-1]) != NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(counter_words); i++)
        if (follows(name, word_end, counter_words[i]))
            return true;
    return false;
}

/* The length of the address or hash that is the word at `at`, or 0. The least lengths are beyond
 * those of words such as "f16f16f32". */
static size_t hash_length(const char *at)
{
    size_t length = 0;
    while (g_ascii_isalnum(at[length]))
        length++;
    bool address = length >= 8 && at[0] == '0' && at[1] == 'x' && strspn(at + 2, HEX) == length - 2;
    bool hash = (length >= 16 && strspn(at, HEX) == length) ||
                (length >= 40 && strspn(at, BASE32) == length);
    return address || hash ? length : 0;
}

/* Where PyTorch's emit_nvtx() starts to number and describe an operator's call, or else the end. */
static const char *name_end(const char *name)
{
    const char *end = strstr(name, ", seq = ");
    if (!end)
        end = strstr(name, ", op_id = ");
    return end ? end : name + strlen(name);
}

char *orr_text_stem(const char *name)
{
    /* vLLM writes the sizes of each batch into its marker. */
    bool all_count = g_str_has_prefix(name, "execute_") && strstr(name, "_generation_");
    GString *stem = g_string_new("");
    for (const char *at = name, *end = name_end(name); at < end;) {
        size_t digits = g_ascii_isdigit(*at) ? strspn(at, DIGITS) : 0;
        size_t dropped = at == name || !g_ascii_isalnum(at[-1]) ? hash_length(at) : 0;
        if (!dropped && digits && (all_count || is_counter(name, at, digits)))
            dropped = digits;
        size_t kept = MAX(digits, 1);
        while (g_ascii_isalpha(*at) && g_ascii_isalpha(at[kept]))
            kept++;
        if (dropped)
            g_string_append_c(stem, '*');
        else
            g_string_append_len(stem, at, (gssize)kept);
        at += dropped ? dropped : kept;
    }
    return g_string_free(stem, FALSE);
}

/* Only this much of a name is compared, so that a suggestion is quick whatever the input. */
enum {
    WANTED_BYTES = 96,
    CANDIDATE_BYTES = 512,
    SHOWN_COLUMNS = 100,
};

/* Edits that turn `wanted`, in which a star matches anything, into `candidate`, or with `inside`
 * into any part of it. Swapping two neighbours is one edit, and case is ignored. */
static unsigned edits(const char *wanted, const char *candidate, bool inside)
{
    size_t width = strnlen(candidate, CANDIDATE_BYTES);
    size_t height = strnlen(wanted, WANTED_BYTES);
    unsigned rows[3][CANDIDATE_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= width && !inside; j++)
        rows[0][j] = (unsigned)j;
    for (size_t i = 1; i <= height; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3];
        char letter = g_ascii_tolower(wanted[i - 1]);
        unsigned gap = letter != '*';
        row[0] = above[0] + gap;
        for (size_t j = 1; j <= width; j++) {
            bool same = letter == '?' || letter == g_ascii_tolower(candidate[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + gap, above[j - 1] + !same);
            if (i > 1 && j > 1 && wanted[i - 1] == candidate[j - 2] &&
                wanted[i - 2] == candidate[j - 1])
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    unsigned least = rows[height % 3][width];
    for (size_t j = 0; j < width && inside; j++)
        least = MIN(least, rows[height % 3][j]);
    return least;
}

typedef struct {
    const char *text;
    unsigned distance;
    unsigned whole_edits;
} Candidate;

static int by_nearness(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    if (a->whole_edits != b->whole_edits)
        return a->whole_edits < b->whole_edits ? -1 : 1;
    return strcmp(a->text, b->text);
}

char *orr_text_nearest(const char *wanted, const char *const *candidates, size_t count, size_t most)
{
    if (count == 0)
        return NULL;
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (size_t i = 0; i < count; i++) {
        /* Naming only a part counts as one more edit. */
        unsigned whole = edits(wanted, candidates[i], false);
        unsigned part = edits(wanted, candidates[i], true) + 1;
        g_array_append_vals(ranked, &(Candidate){candidates[i], MIN(whole, part), whole}, 1);
    }
    g_array_sort(ranked, by_nearness);

    GString *list = g_string_new("");
    for (guint i = 0; i < ranked->len && most > 0; i++) {
        const Candidate *candidate = &g_array_index(ranked, Candidate, i);
        if (i > 0 && strcmp(candidate->text, candidate[-1].text) == 0)
            continue;
        /* Not orr_text_shorten(): what is shown should match when it is pasted into a glob. */
        g_autofree char *shown = orr_text_printable(candidate->text);
        bool cut = g_utf8_strlen(shown, -1) > SHOWN_COLUMNS;
        if (cut)
            *g_utf8_offset_to_pointer(shown, SHOWN_COLUMNS) = '\0';
        g_string_append_printf(list, "%s'%s%s'", i ? ", " : "", shown, cut ? "*" : "");
        most--;
    }
    return g_string_free(list, FALSE);
}
