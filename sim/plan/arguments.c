/* Reading and keeping what a caller describes. */
#include "sim/plan/arguments.h"

#include <string.h>

#define DEFAULT_ALIGNMENT 16

OrrCopies *orr_copies_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void *orr_copies_keep(OrrCopies *copies, void *block)
{
    g_ptr_array_add(copies, block);
    return block;
}

void *orr_copies_bytes(OrrCopies *copies, const void *bytes, size_t size)
{
    return bytes && size ? memcpy(orr_copies_keep(copies, g_malloc(size)), bytes, size) : NULL;
}

const char *orr_copies_text(OrrCopies *copies, const char *text)
{
    return text ? orr_copies_keep(copies, g_strdup(text)) : NULL;
}

const char *const *orr_copies_list(OrrCopies *copies, const char *const *list)
{
    if (!list)
        return NULL;
    size_t length = orr_list_length(list);
    const char **copy = ORR_COPIES_NEW(copies, const char *, length + 1);
    for (size_t i = 0; i < length; i++)
        copy[i] = orr_copies_text(copies, list[i]);
    return copy;
}

size_t orr_list_length(const char *const *list)
{
    return list ? g_strv_length((char **)list) : 0;
}

orr_status orr_require_item(const void *items, size_t index, void *out_item, size_t known,
                            const char *what, OrrProblem *problem)
{
    ORR_TRY(orr_require_output(items, known, what, problem));
    size_t stride = MAX(*(const size_t *)items, known);
    const char *item = (const char *)items + index * stride;
    if (*(const size_t *)item > stride)
        return ORR_REFUSE(problem, ORR_INVALID,
                          "%s has another `size` than the first of its array; make them equal",
                          what);
    ORR_TRY(orr_require_input(item, known, what, problem));
    memcpy(out_item, item, known);
    return ORR_OK;
}

orr_status orr_require_alignment(uint64_t *alignment, OrrProblem *problem)
{
    if (*alignment & (*alignment - 1))
        return ORR_REFUSE(problem, ORR_INVALID,
                          "`alignment` is %" G_GUINT64_FORMAT "; use a power of two", *alignment);
    if (!*alignment)
        *alignment = DEFAULT_ALIGNMENT;
    return ORR_OK;
}

orr_status orr_within(const char *what, const char *name, orr_status status, OrrProblem *problem)
{
    if (status != ORR_OK && problem->error.message)
        orr_problem_set(problem, status, problem->error.requested_bytes,
                        problem->error.available_bytes, "%s '%.200s': %s", what, name,
                        problem->error.message);
    return status;
}

void orr_spell_text(GString *spelling, const char *text)
{
    g_string_append_printf(spelling, " %zu:%s ", text ? strlen(text) : 0, text ? text : "");
}

const char *orr_spelling_digest(GString *spelling, OrrCopies *copies)
{
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, spelling->str, -1);
    g_string_free(spelling, TRUE);
    return orr_copies_keep(copies, digest);
}
