/* Lays out rows for people: as aligned columns that fit a width, or as Markdown. */
#pragma once

#include "traces/table/printer.h"
#include "traces/table/value.h"

/* `values` holds `rows` rows, each with a value for every heading. */
void orr_grid_print(GString *out, const OrrPrintOptions *options, char *const *headings,
                    const OrrValue *values, size_t rows);
