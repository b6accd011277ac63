/* Reads a Python pickle that holds only data: none, booleans, numbers, strings, lists, tuples, sets
 * and dicts, in protocols 2 to 5. It has no means to import or call anything, and refuses the
 * opcodes that ask for it. */
#pragma once

#include "traces/input/input.h"

/* The most memory that one pickle's values may take. */
#define ORR_MAX_PICKLE_BYTES (INT64_C(2) << 30)

typedef enum {
    ORR_PICKLE_OTHER,    /* none, or a float */
    ORR_PICKLE_INTEGER,  /* or a boolean; one too wide keeps its low 64 bits */
    ORR_PICKLE_TEXT,     /* a string or bytes, up to its first NUL */
    ORR_PICKLE_SEQUENCE, /* a list, a tuple or a set */
    ORR_PICKLE_DICT,     /* its items are keys and values in turn */
} OrrPickleType;

/* Values may be shared, but none contains itself, and they nest at most ORR_MAX_NESTING deep. */
typedef struct OrrPickleValue OrrPickleValue;
struct OrrPickleValue {
    union {
        int64_t integer;
        const char *text;
        OrrPickleValue **items;
    };
    uint32_t count; /* of items */
    uint16_t depth;
    uint8_t type; /* OrrPickleType */
    bool sealed;  /* it is part of another value, and can take no more items */
};

typedef struct {
    const OrrPickleValue *root;
    int64_t item_count; /* in all containers together: a bound for any walk without repeats */
    struct OrrPickleSlab *slabs; /* private */
} OrrPickle;

OrrPickle *orr_pickle_read(OrrInput *input, GError **error);
void orr_pickle_free(OrrPickle *pickle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrPickle, orr_pickle_free)

/* These take NULL or a value of another type, and then give NULL, 0 or `otherwise`. */
const OrrPickleValue *orr_pickle_get(const OrrPickleValue *dict, const char *key);
const char *orr_pickle_text(const OrrPickleValue *value);
int64_t orr_pickle_integer(const OrrPickleValue *value, int64_t otherwise);
size_t orr_pickle_length(const OrrPickleValue *sequence);
