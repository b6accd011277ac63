/* Gathers cells into rows. CSV and JSON are written row by row; a grid, a page at a time. */
#include "traces/table/printer.h"

#include "model/base/text.h"
#include "traces/json/writer.h"
#include "traces/table/grid.h"

#include <math.h>
#include <string.h>

/* A longer table starts again with its headings, so that any result prints in bounded memory. */
#define PAGE_ROWS 50000

static const char *const style_words[] = {"table", "csv", "json", "markdown"};

struct OrrPrinter {
    FILE *out;
    OrrPrintOptions options;
    char **headings;
    size_t column_count;
    GArray *values; /* OrrValue: those not yet printed */
    GStringChunk *texts;
    bool printed_page;
    GString *pending; /* on its way to `out` */
    OrrJsonWriter json;
};

bool orr_style_parse(const char *word, OrrStyle *out_style, GError **error)
{
    for (OrrStyle style = 0; style < G_N_ELEMENTS(style_words); style++) {
        if (!word || strcmp(word, style_words[style]) == 0) {
            *out_style = style;
            return true;
        }
    }
    return orr_fail(error, ORR_ERROR_USAGE, "unknown format '%s': use table, csv, json or markdown",
                    word);
}

/* A spreadsheet would run "=1+1" as a formula, so it gets a leading apostrophe. A text that looks
 * guarded already gets one too, so that a reader can always strip it. */
static bool needs_guard(const char *text)
{
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r", *text);
}

static void put_csv_text(OrrPrinter *printer, const char *text)
{
    g_autofree char *printable = printer->options.terminal ? orr_text_printable(text) : NULL;
    text = printable ? printable : text;
    /* Some spreadsheets split at semicolons; and an empty text is not a null. */
    bool quoted = !*text || strpbrk(text, "\",;\t\r\n");
    if (quoted)
        g_string_append_c(printer->pending, '"');
    if (!printer->options.exact && needs_guard(text))
        g_string_append_c(printer->pending, '\'');
    for (; *text; text++)
        g_string_append_len(printer->pending, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    if (quoted)
        g_string_append_c(printer->pending, '"');
}

static void put_csv(OrrPrinter *printer, size_t column, OrrValue value)
{
    if (value.type == ORR_VALUE_TEXT)
        put_csv_text(printer, value.text);
    else
        g_string_append(printer->pending, orr_value_exact(value).text);
    g_string_append_c(printer->pending, column + 1 < printer->column_count ? ',' : '\n');
}

static void put_json(OrrPrinter *printer, size_t column, OrrValue value)
{
    const char *key = printer->headings[column];
    if (column == 0)
        orr_json_begin_object(&printer->json, NULL);
    if (value.type == ORR_VALUE_INTEGER || (value.type == ORR_VALUE_REAL && isfinite(value.real)))
        orr_json_put_raw(&printer->json, key, orr_value_exact(value).text);
    else
        orr_json_put_string(&printer->json, key, value.type == ORR_VALUE_TEXT ? value.text : NULL);
    if (column + 1 == printer->column_count)
        orr_json_end(&printer->json);
}

static bool is_grid(const OrrPrinter *printer)
{
    return printer->options.style == ORR_STYLE_TABLE ||
           printer->options.style == ORR_STYLE_MARKDOWN;
}

static void write_pending(OrrPrinter *printer)
{
    (void)fwrite(printer->pending->str, 1, printer->pending->len, printer->out);
    g_string_truncate(printer->pending, 0);
}

static void print_values(OrrPrinter *printer)
{
    const OrrValue *values = (const void *)printer->values->data;
    if (is_grid(printer)) {
        g_string_append(printer->pending, printer->printed_page ? "\n" : "");
        orr_grid_print(printer->pending, &printer->options, printer->headings, values,
                       printer->values->len / printer->column_count);
        printer->printed_page = true;
    } else {
        for (size_t i = 0; i < printer->column_count; i++)
            (printer->options.style == ORR_STYLE_CSV ? put_csv : put_json)(printer, i, values[i]);
    }
    write_pending(printer);
    g_array_set_size(printer->values, 0);
    g_string_chunk_clear(printer->texts);
}

/* A JSON object would lose one of two equal keys, so a repeated heading gets a number. */
static void number_repeats(char **headings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **heading = headings; *heading; heading++) {
        g_autofree char *wanted = g_strdup(*heading);
        for (int number = 2; g_hash_table_contains(seen, *heading); number++) {
            g_free(*heading);
            *heading = g_strdup_printf("%s:%d", wanted, number);
        }
        g_hash_table_add(seen, *heading);
    }
}

OrrPrinter *orr_printer_new(FILE *out, OrrPrintOptions options, const char *const *headings)
{
    OrrPrinter *printer = g_new(OrrPrinter, 1);
    *printer = (OrrPrinter){
        .out = out,
        .options = options,
        .headings = g_strdupv((char **)headings),
        .column_count = g_strv_length((char **)headings),
        .values = g_array_new(FALSE, FALSE, sizeof(OrrValue)),
        .texts = g_string_chunk_new(1024),
        .pending = g_string_new(NULL),
    };
    if (options.style == ORR_STYLE_JSON) {
        number_repeats(printer->headings);
        printer->json = (OrrJsonWriter){.text = printer->pending, .line_depth = 1};
        orr_json_begin_array(&printer->json, NULL);
    }
    for (size_t i = 0; options.style == ORR_STYLE_CSV && headings[i]; i++)
        put_csv(printer, i, (OrrValue){ORR_VALUE_TEXT, .text = headings[i]});
    return printer;
}

void orr_printer_close(OrrPrinter *printer)
{
    if (!printer)
        return;
    if (is_grid(printer) && (printer->values->len || !printer->printed_page))
        print_values(printer);
    if (printer->options.style == ORR_STYLE_JSON) {
        orr_json_end(&printer->json);
        g_string_append_c(printer->pending, '\n');
    }
    write_pending(printer);
    g_string_free(printer->pending, TRUE);
    g_string_chunk_free(printer->texts);
    g_array_unref(printer->values);
    g_strfreev(printer->headings);
    g_free(printer);
}

static void add(OrrPrinter *printer, OrrValue value)
{
    g_array_append_val(printer->values, value);
    if (printer->values->len == printer->column_count * (is_grid(printer) ? PAGE_ROWS : 1))
        print_values(printer);
}

void orr_printer_integer(OrrPrinter *printer, int64_t value)
{
    add(printer,
        (OrrValue){value == ORR_NULL ? ORR_VALUE_NULL : ORR_VALUE_INTEGER, .integer = value});
}

void orr_printer_real(OrrPrinter *printer, double value)
{
    add(printer, (OrrValue){isnan(value) ? ORR_VALUE_NULL : ORR_VALUE_REAL, .real = value});
}

void orr_printer_text(OrrPrinter *printer, const char *text)
{
    add(printer, (OrrValue){text ? ORR_VALUE_TEXT : ORR_VALUE_NULL,
                            .text = text ? g_string_chunk_insert(printer->texts, text) : NULL});
}
