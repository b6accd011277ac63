/* Decodes escapes, and guesses where a string ends if its writer left quotes unescaped. Valid JSON
 * needs no guess, except that a tolerant reader takes C:\temp for a path. */
#include "traces/json/string.h"

/* How far past a possible end to look for a likelier one. */
#define SECOND_THOUGHT_BYTES 1024

#define REPLACEMENT 0xfffd

typedef enum {
    NO,
    YES,
    UNSEEN, /* the answer lies past the window's end */
} Answer;

static Answer yes_if(const OrrJson *json, const char *at, bool condition)
{
    if (at < json->end)
        return condition || !*at ? YES : NO;
    return json->drained ? YES : UNSEEN;
}

/* The first quote from `at` that no backslash escapes, or the window's end. */
static const char *find_quote(const OrrJson *json, const char *at)
{
    for (; (at = orr_scan_plain(at)) < json->end && *at != '"'; at++)
        at += *at == '\\';
    return MIN(at, json->end);
}

/* Whether a key and its colon follow the quote at `at`. The key may hold a few bare quotes. */
static Answer starts_key(const OrrJson *json, const char *at)
{
    for (int quotes = 0; quotes < 5; quotes++) {
        at = find_quote(json, at + 1);
        const char *next = at < json->end ? orr_scan_blanks(at + 1) : at;
        if (!*next || strchr(":,]}", *next))
            return yes_if(json, next, *next == ':');
    }
    return NO;
}

/* Whether what follows a quote, from `at`, reads as what follows a value. */
static Answer ends_value(const OrrJson *json, const char *at)
{
    int depth = json->depth;
    const char *next = orr_scan_blanks(at);
    for (; depth && *next == json->closers[depth]; depth--) {
        at = next + 1;
        next = orr_scan_blanks(at);
    }
    bool comma = *next == ',';
    while (*next == ',')
        next = orr_scan_blanks(next + 1);
    bool new_line = memchr(at, '\n', (size_t)(next - at));

    if (!depth)
        return yes_if(json, next, new_line || *next == '{' || *next == '[' || !json->depth);
    if (*next == json->closers[depth] || (comma && new_line))
        return YES;
    if (json->closers[depth] == '}')
        return *next == '"' && next > at ? starts_key(json, next) : yes_if(json, next, false);
    if (!comma)
        return yes_if(json, next, new_line || (*next == '{' && depth < json->depth));
    return yes_if(json, next, strchr("\"{[-0123456789tfnNiI", *next));
}

static Answer ends_string(const OrrJson *json, const char *quote, bool is_key)
{
    if (!is_key)
        return ends_value(json, quote + 1);
    const char *next = orr_scan_blanks(quote + 1);
    return yes_if(json, next, *next == ':');
}

/* The closing quote of a string that holds bare quotes, or ends with a backslash. The first that
 * could be it is, unless it seems to close a quotation inside brackets, as in f({"a": "b", "c":
 * 1}): then a later one that pairs with none is likelier. */
static const char *guess_end(const OrrJson *json, const char *start, bool is_key)
{
    const char *possible = NULL;
    bool quoted = false;
    int64_t brackets = 0;
    for (const char *at = start; at < json->end; at++) {
        if (possible && (*at == '\n' || at - possible > SECOND_THOUGHT_BYTES))
            return possible;
        brackets += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (*at != '"')
            continue;
        Answer answer = ends_string(json, at, is_key);
        if (answer == UNSEEN)
            return NULL;
        if (answer == YES && (!quoted || (!possible && brackets <= 0)))
            return at;
        if (answer == YES && !possible)
            possible = at;
        quoted = !quoted;
    }
    return json->drained ? possible : NULL;
}

/* Whether the file seems complete, rather than cut inside this string. */
static bool looks_whole(const OrrJson *json, const char *start)
{
    const char *end = json->end;
    while (end > start && orr_is_blank(end[-1]))
        end--;
    return json->drained && json->depth && end[-1] == json->closers[1];
}

static const char *find_end(const OrrJson *json, const char *start, bool is_key)
{
    const char *quote = find_quote(json, start);
    if (quote == json->end) /* The file is cut, unless the string is a path like "C:\dir\". */
        return json->tolerant && looks_whole(json, start) ? guess_end(json, start, is_key) : NULL;
    Answer answer = json->tolerant ? ends_string(json, quote, is_key) : YES;
    if (answer == NO)
        return guess_end(json, start, is_key);
    return answer == YES ? quote : NULL;
}

/* The code unit of a \uXXXX at `at`, or -1. */
static int32_t read_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

/* Returns the length of the escape at `at`, or 0 if it is none. */
static size_t read_escape(const char *at, const char *end, gunichar *out_character)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = end - at > 1 ? memchr(letters, at[1], sizeof letters - 1) : NULL;
    if (letter) {
        *out_character = (gunichar)meanings[letter - letters];
        return 2;
    }
    int32_t unit = read_unit(at, end);
    if (unit < 0)
        return 0;
    int32_t low = read_unit(at + 6, end);
    bool pair = unit >= 0xd800 && unit < 0xdc00 && low >= 0xdc00 && low < 0xe000;
    *out_character = (gunichar)(pair ? 0x10000 + (unit - 0xd800) * 0x400 + low - 0xdc00 : unit);
    return pair ? 12 : 6;
}

/* One invalid escape shows that the writer escaped nothing: the \t of C:\Users\tom is no tab. Nor,
 * in a profiler's file, is that of C:\temp. */
static const char *find_bare_backslash(const OrrJson *json, const char *at, const char *end)
{
    if (json->tolerant && end - at > 3 && g_ascii_isupper(at[0]) && at[1] == ':' && at[2] == '\\' &&
        g_ascii_isalpha(at[3]) && at[3] != 'u')
        return at + 2;
    while ((at = memchr(at, '\\', (size_t)(end - at)))) {
        gunichar character;
        size_t length = read_escape(at, end, &character);
        if (!length)
            return at;
        at += length;
    }
    return NULL;
}

/* Appends the character at `at`, which is not plain, and returns the place after it. */
static const char *decode_character(OrrJson *json, const char *at, const char *end, bool escapes,
                                    GString *out)
{
    gunichar character = (unsigned char)*at;
    size_t length = 1;
    OrrJsonRepair repair = ORR_JSON_REPAIR_COUNT;
    if (character == '\\' && escapes) {
        length = read_escape(at, end, &character);
    } else if (character >= 0x80) {
        character = g_utf8_get_char_validated(at, end - at);
        length = g_unichar_validate(character) ? (size_t)(g_utf8_next_char(at) - at) : 1;
    } else if (character != '\\') {
        repair = character == '"' ? ORR_JSON_BARE_QUOTE : ORR_JSON_CONTROL_BYTE;
    }
    if (!character || !g_unichar_validate(character)) {
        repair = character ? ORR_JSON_BAD_UTF8 : ORR_JSON_CONTROL_BYTE;
        character = REPLACEMENT;
    }
    if (repair != ORR_JSON_REPAIR_COUNT && !orr_json_mend(json, at, repair))
        return NULL;
    g_string_append_unichar(out, character);
    return at + length;
}

static bool decode(OrrJson *json, const char *at, const char *end, GString *out)
{
    const char *bare = find_bare_backslash(json, at, end);
    if (bare && !orr_json_mend(json, bare, ORR_JSON_BAD_ESCAPE))
        return false;
    g_string_truncate(out, 0);
    while (at && at < end) {
        const char *special = orr_scan_plain(at);
        g_string_append_len(out, at, special - at);
        at = special < end ? decode_character(json, special, end, !bare, out) : end;
    }
    return at;
}

const char *orr_json_parse_string(OrrJson *json, const char *start, bool is_key,
                                  OrrJsonText *out_text)
{
    const char *end = find_end(json, start, is_key);
    if (!end)
        return NULL;
    *out_text = (OrrJsonText){start, (size_t)(end - start)};
    if (orr_scan_plain(start) < end) {
        GString *buffer = is_key ? json->key_buffer : json->text_buffer;
        if (!decode(json, start, end, buffer))
            return NULL;
        *out_text = (OrrJsonText){buffer->str, buffer->len};
    }
    return end + 1;
}
