/* The file that an export or a report goes to: compressed if its name says so, and whole or absent.
 */
#pragma once

#include "model/base/base.h"

typedef struct OrrOutput OrrOutput;

/* "-" is stdout. Replaces only an empty file or one of its own kind: one that begins with `mark`.
 * `kind` names that in messages: "an export". */
OrrOutput *orr_output_open(const char *path, const char *kind, const char *mark, GError **error);

/* An unfinished output leaves nothing behind. */
void orr_output_free(OrrOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrOutput, orr_output_free)

/* Writes `text` and empties it. A failure is told by orr_output_finish(). */
void orr_output_drain(OrrOutput *output, GString *text);

bool orr_output_finish(OrrOutput *output, GError **error);
