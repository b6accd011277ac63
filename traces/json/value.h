/* One value of a JSON text, and the number in it. */
#pragma once

#include "model/base/base.h"

#include <string.h>

typedef enum {
    ORR_JSON_NULL,
    ORR_JSON_FALSE,
    ORR_JSON_TRUE,
    ORR_JSON_NUMBER,
    ORR_JSON_STRING,
    ORR_JSON_ARRAY,
    ORR_JSON_OBJECT,
} OrrJsonType;

/* Valid UTF-8 with no NUL inside it and none after it. Lasts until the reader is next called. */
typedef struct {
    const char *bytes;
    size_t length;
} OrrJsonText;

typedef struct {
    OrrJsonType type;
    OrrJsonText key;  /* empty outside an object */
    OrrJsonText text; /* a string decoded; a number, true, false or null as written; else empty */
} OrrJsonValue;

static inline bool orr_json_is(OrrJsonText text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.bytes, word, strlen(word)) == 0;
}

/* A number, or a string that holds one, times 10^`decimals` and rounded to the nearest integer.
 * It never passes through a double. False if it is no number or does not fit. */
bool orr_json_decimal(const OrrJsonValue *value, int decimals, int64_t *out_scaled);

/* The same for a whole number: 12, 12.0 and 1.2e1, but not 1.2. */
bool orr_json_integer(const OrrJsonValue *value, int64_t *out_integer);

/* The digits that end `text`, as in "stream 7"; empty if there are none. */
OrrJsonText orr_json_last_digits(OrrJsonText text);
