/* Prints rows as a table for people or for programs.
 *
 * For people (table, markdown) a heading's end gives its numbers their unit, and long names are
 * shortened: "_ns" is a time, "bytes" a size, "bytes_per_s" a rate, "percent" a share. For
 * programs (csv, json) values are exact. In every style, text stays text. */
#pragma once

#include "model/base/base.h"

#include <stdio.h>

typedef enum {
    ORR_STYLE_TABLE,
    ORR_STYLE_CSV,
    ORR_STYLE_JSON, /* an array with an object for each row */
    ORR_STYLE_MARKDOWN,
} OrrStyle;

/* Takes the argument of --format; NULL is a table. */
bool orr_style_parse(const char *word, OrrStyle *out_style, GError **error);

typedef struct {
    OrrStyle style;
    size_t width;  /* columns that a table should fit; 0 is any */
    size_t indent; /* spaces before each line of a table */
    bool terminal; /* lines must not wrap, even if that hides columns */
    bool exact;    /* no units, no shortening, and no guard against formulas in CSV */
} OrrPrintOptions;

typedef struct OrrPrinter OrrPrinter;

/* `headings` is NULL-terminated and not empty. */
OrrPrinter *orr_printer_new(FILE *out, OrrPrintOptions options, const char *const *headings);

/* Prints what it has held back, and frees the printer. Errors show in ferror(out). */
void orr_printer_close(OrrPrinter *printer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrPrinter, orr_printer_close)

/* Each adds the next cell; a row ends with its last. ORR_NULL, NAN and NULL are null. */
void orr_printer_integer(OrrPrinter *printer, int64_t value);
void orr_printer_real(OrrPrinter *printer, double value);
void orr_printer_text(OrrPrinter *printer, const char *text);

/* `text` as it must be written in Markdown to stay text on one line. The caller frees it. */
char *orr_markdown_escape(const char *text);
