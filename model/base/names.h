/* Interned strings: equal texts share one small id, so rows stay flat and compare cheaply. */
#pragma once

#include "model/base/base.h"

/* Counts from 1 in order of first use. 0 is no name: its text is "" and it is stored as null. */
typedef OrrId OrrName;

typedef struct OrrNames OrrNames;

OrrNames *orr_names_new(void);
void orr_names_free(OrrNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrNames, orr_names_free)

/* Text past ORR_MAX_NAME_BYTES is cut at a character boundary. `text` holds no NUL. */
OrrName orr_names_add_bytes(OrrNames *names, const char *text, size_t length);

/* NULL gives 0. */
OrrName orr_names_add(OrrNames *names, const char *text);

/* The text never moves, and lives as long as `names`. */
const char *orr_names_text(const OrrNames *names, OrrName name);

/* A hash of the text: the same in every run, unlike the id. */
uint64_t orr_names_hash(const OrrNames *names, OrrName name);

/* The highest id. */
OrrName orr_names_count(const OrrNames *names);
