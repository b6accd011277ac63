/* JSON strings with escapes, or with mistakes to mend. */
#pragma once

#include "traces/json/reader.h"

/* Parses any string whose text begins at `start`. Returns the place after its closing quote. */
const char *orr_json_parse_string(OrrJson *json, const char *start, bool is_key,
                                  OrrJsonText *out_text);
