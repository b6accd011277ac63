/* The file that an export goes to: compressed if its name says so, and whole or absent. */
#pragma once

#include "model/base/base.h"

/* How every export begins, so that one can be told from a recording. */
#define ORR_EXPORT_MARK "{\n  \"generator\": \"orrery\""

typedef struct OrrOutput OrrOutput;

/* "-" is stdout. Refuses to replace any file but an empty one or an export. */
OrrOutput *orr_output_open(const char *path, GError **error);

/* An unfinished output leaves nothing behind. */
void orr_output_free(OrrOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrOutput, orr_output_free)

/* Writes `text` and empties it. A failure is told by orr_output_finish(). */
void orr_output_drain(OrrOutput *output, GString *text);

bool orr_output_finish(OrrOutput *output, GError **error);
