/* Reading and keeping what a caller describes. */
#pragma once

#include "model/device/problem.h"
#include "sim/api/orrery-plan.h"

/* Blocks that are freed together. */
typedef GPtrArray OrrCopies;

OrrCopies *orr_copies_new(void);

/* Takes ownership of a block from g_malloc(). */
void *orr_copies_keep(OrrCopies *copies, void *block);

/* Each gives NULL for NULL. */
void *orr_copies_bytes(OrrCopies *copies, const void *bytes, size_t size);
const char *orr_copies_text(OrrCopies *copies, const char *text);
const char *const *orr_copies_list(OrrCopies *copies, const char *const *list);

#define ORR_COPIES_NEW(copies, type, count) ((type *)orr_copies_keep(copies, g_new0(type, count)))

/* The length of a list that ends with NULL, or is NULL. */
size_t orr_list_length(const char *const *list);

/* Copies item `index` of an array of size-tagged structs, of which this version knows `known`
 * bytes. */
orr_status orr_require_item(const void *items, size_t index, void *out_item, size_t known,
                            const char *what, OrrProblem *problem);

/* Makes 0 the default of 16, and refuses what is no power of two. */
orr_status orr_require_alignment(uint64_t *alignment, OrrProblem *problem);

/* Passes `status` on. A failure's message then starts with "`what` '`name`': ". */
orr_status orr_within(const char *what, const char *name, orr_status status, OrrProblem *problem);

/* Appends a text to what will be hashed, with its length, so that "ab" "c" is not "a" "bc". */
void orr_spell_text(GString *spelling, const char *text);

/* Frees `spelling`, and gives its digest: 64 hex digits. */
const char *orr_spelling_digest(GString *spelling, OrrCopies *copies);
