/* Fits names to a terminal (text.h). */
#include "model/base/text.h"

#include <string.h>

static bool is_invisible(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escaped(GString *out, gunichar character)
{
    static const char codes[] = "\n\r\t";
    const char *code = character < 0x80 ? strchr(codes, (int)character) : NULL;
    if (code)
        g_string_append_printf(out, "\\%c", "nrt"[code - codes]);
    else
        g_string_append_printf(out, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
}

char *orr_text_printable(const char *text)
{
    GString *out = g_string_new("");
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(character)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (is_invisible(character))
            append_escaped(out, character);
        else
            g_string_append_unichar(out, character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(out, FALSE);
}

static size_t width_of(gunichar character)
{
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

size_t orr_text_columns(const char *text)
{
    size_t columns = 0;
    for (; *text; text = g_utf8_next_char(text))
        columns += width_of(g_utf8_get_char(text));
    return columns;
}

/* "aten::mm" is an operator and "Memcpy HtoD (Pageable -> Device)" a copy: neither is C++. */
static bool is_signature(const char *name)
{
    size_t head = strcspn(name, "<(");
    return g_str_has_prefix(name, "void ") ||
           (head > 0 && name[head] && name[head - 1] != ' ' &&
            (g_str_has_suffix(name, ")") || g_str_has_suffix(name, ">")));
}

static void drop_return_type(GString *name)
{
    int angles = 0;
    int parentheses = 0; /* inside which < and > may be operators */
    for (size_t i = 0; i < name->len; i++) {
        char c = name->str[i];
        parentheses += (c == '(') - (c == ')');
        angles += parentheses ? 0 : (c == '<') - (c == '>');
        if (c == ' ' && angles == 0 && parentheses == 0) {
            g_string_erase(name, 0, (gssize)i + 1);
            return;
        }
    }
}

static void drop_parameters(GString *name)
{
    int depth = 0;
    for (size_t i = name->len; i-- > 1;) {
        depth += (name->str[i] == ')') - (name->str[i] == '(');
        if (depth == 0) {
            if (name->str[i] == '(')
                g_string_truncate(name, i);
            return;
        }
    }
}

static void drop_namespaces(GString *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    size_t kept = 0;
    for (const char *in = name->str; *in;) {
        if (strncmp(in, anonymous, strlen(anonymous)) == 0) {
            in += strlen(anonymous);
            continue;
        }
        size_t word = kept;
        while (*in == ':' && word > 0 &&
               (g_ascii_isalnum(name->str[word - 1]) || name->str[word - 1] == '_'))
            word--;
        if (word < kept && in[1] == ':') {
            kept = word;
            in += 2;
        } else {
            name->str[kept++] = *in++;
        }
    }
    g_string_truncate(name, kept);
}

/* Empties the templates nested deeper than `levels`. */
static void drop_templates(GString *name, int levels)
{
    size_t kept = 0;
    int depth = 0;
    for (const char *in = name->str; *in; in++) {
        depth -= *in == '>' && depth > 0;
        if (depth <= levels && !(in[0] == ' ' && in[1] == '>'))
            name->str[kept++] = *in;
        depth += *in == '<';
    }
    g_string_truncate(name, kept);
}

static void cut_end(GString *name, size_t columns)
{
    const char *end = name->str;
    for (size_t used = 0; (used += width_of(g_utf8_get_char(end))) < columns;)
        end = g_utf8_next_char(end);
    g_string_truncate(name, (size_t)(end - name->str));
    g_string_append(name, "…");
}

/* Such as "/srv/model.py:88 (forward)", whose end tells most. */
static bool is_path(const char *name)
{
    const char *separator = strpbrk(name, "/\\");
    if (!separator || memchr(name, ' ', (size_t)(separator - name)))
        return false;
    return (separator == name && *name == '/') ||
           g_regex_match_simple("\\.[a-z]+(:[0-9]|$)", separator, 0, 0);
}

static void cut_start(GString *name, size_t columns)
{
    const char *start = name->str;
    for (size_t left = orr_text_columns(start); left >= columns; start = g_utf8_next_char(start))
        left -= width_of(g_utf8_get_char(start));
    g_string_erase(name, 0, start - name->str);
    g_string_prepend(name, "…");
}

static bool fits(const GString *name, size_t columns)
{
    return columns == 0 || orr_text_columns(name->str) <= columns;
}

char *orr_text_shorten(const char *name, size_t columns)
{
    g_autofree char *printable = orr_text_printable(name);
    GString *text = g_string_new(printable);
    if (!fits(text, columns) && is_path(printable))
        cut_start(text, columns);
    if (!fits(text, columns) && is_signature(printable)) {
        drop_return_type(text);
        if (!fits(text, columns))
            drop_parameters(text);
        if (!fits(text, columns))
            drop_namespaces(text);
        /* The outermost arguments stay: they often name what a generic kernel does. */
        for (int levels = 3; levels > 0 && !fits(text, columns); levels--)
            drop_templates(text, levels);
    }
    if (!fits(text, columns))
        cut_end(text, columns);
    return g_string_free(text, FALSE);
}
