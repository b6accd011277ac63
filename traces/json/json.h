/* A streaming JSON reader. It holds one value at a time, and what the caller does not enter is
 * skipped without being decoded:
 *
 *     OrrJsonValue value;
 *     while (orr_json_next(json, &value))            // the text's values: one, or one to a line
 *         if (orr_json_enter(json, ORR_JSON_OBJECT))
 *             while (orr_json_next(json, &value))    // this object's members
 *                 if (orr_json_is(value.key, "ts"))
 *                     orr_json_decimal(&value, 3, &ts_ns);
 *     return orr_json_check(json, error);
 */
#pragma once

#include "traces/input/input.h"
#include "traces/json/value.h"

typedef enum {
    ORR_JSON_STRICT,   /* anything but RFC 8259 is a failure, and so is \u0000 */
    ORR_JSON_TOLERANT, /* mends what profilers get wrong, and stops quietly where a text is cut */
} OrrJsonMode;

/* What a tolerant reader mends. */
typedef enum {
    ORR_JSON_BARE_QUOTE,   /* a quote inside a string is kept as part of it */
    ORR_JSON_BAD_ESCAPE,   /* a backslash that escapes nothing is kept */
    ORR_JSON_CONTROL_BYTE, /* is kept, but NUL becomes U+FFFD */
    ORR_JSON_BAD_UTF8,     /* becomes U+FFFD */
    ORR_JSON_BAD_VALUE,    /* a blank, inf, nan or any other bare word reads as null */
    ORR_JSON_BAD_COMMA,    /* one too many, or one too few */
    ORR_JSON_REPAIR_COUNT
} OrrJsonRepair;

/* Both count from 1; columns count bytes. */
typedef struct {
    int64_t line;
    int64_t column;
} OrrJsonPlace;

typedef struct OrrJson OrrJson;

/* Reads the rest of `input`, which must outlive the reader. With NULL, see orr_json_set_text(). */
OrrJson *orr_json_new(OrrInput *input, OrrJsonMode mode);
void orr_json_free(OrrJson *json);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrJson, orr_json_free)

/* Starts afresh on a copy of `text`, which begins on `line` of the file `path` (borrowed). */
void orr_json_set_text(OrrJson *json, const char *text, size_t length, const char *path,
                       int64_t line);

/* The next value of the innermost entered container. False at that container's end, which leaves
 * it; and from the end of the text, or a failure, onwards. */
bool orr_json_next(OrrJson *json, OrrJsonValue *out_value);

/* Enters the value just read, if it is a container of this type. */
bool orr_json_enter(OrrJson *json, OrrJsonType type);

/* Skips the rest of the innermost entered container, and leaves it. */
void orr_json_leave(OrrJson *json);

/* Reads the container just met and appends it to `out` as valid JSON, without white space. */
void orr_json_copy(OrrJson *json, GString *out);

/* Whether reading has ended early, by a failure or a cut: open containers were not whole. */
bool orr_json_stopped(const OrrJson *json);

/* False after a failure, with a message that starts "PATH: line N, column N: ". */
bool orr_json_check(const OrrJson *json, GError **error);

/* Where the value just read, or its key, begins. */
OrrJsonPlace orr_json_place(OrrJson *json);

/* How often this was mended in the values read or skipped so far, and where first. */
int64_t orr_json_repairs(const OrrJson *json, OrrJsonRepair repair, OrrJsonPlace *out_first);
