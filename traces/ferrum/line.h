/* One line of a ferrum trace, reduced to the fields that matter. */
#pragma once

#include "model/rows/batch.h"
#include "traces/json/vocabulary.h"

typedef enum {
    ORR_FERRUM_OTHER,
    ORR_FERRUM_WORK, /* a command: measured, or covered by a span */
    ORR_FERRUM_SPAN, /* a replayed segment */
} OrrFerrumKind;

/* ORR_NULL, ORR_NULL32 or 0 where the line does not say. */
typedef struct {
    OrrAttribution attribution; /* a span's command_index is that of its first command */
    int64_t schema_version;
    OrrTime written_ns;
    OrrTime offset_ns; /* of its first interval, within the submission */
    int32_t end_index; /* of a span's commands */
    int32_t device;
    OrrName submission;
    bool is_transfer;
    OrrFerrumKind kind;
} OrrFerrumLine;

/* Learns the keys that orr_ferrum_line_read() needs. */
void orr_ferrum_learn_keys(OrrVocabulary *keys);

/* Reads the object just entered, and leaves it. */
OrrFerrumLine orr_ferrum_line_read(OrrJson *json, const OrrVocabulary *keys, OrrNames *names);
