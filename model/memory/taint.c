/* A failure counts the bytes that carry it, and is forgotten with the last of them. */
#include "model/memory/taint.h"

void orr_failures_clear(OrrFailures *failures)
{
    g_clear_pointer(&failures->held, g_hash_table_unref);
}

static void free_failure(void *failure)
{
    g_free(((OrrFailure *)failure)->message);
    g_free(failure);
}

OrrFailure *orr_failure_new(OrrFailures *failures, orr_status kind, const char *message)
{
    OrrFailure *failure = g_new(OrrFailure, 1);
    *failure = (OrrFailure){++failures->count, kind, g_strdup(message), .holds = 1};
    if (!failures->held)
        failures->held = g_hash_table_new_full(NULL, NULL, NULL, free_failure);
    g_hash_table_insert(failures->held, GUINT_TO_POINTER(failure->id), failure);
    return failure;
}

static OrrFailure *find_failure(const OrrFailures *failures, OrrId id)
{
    return id ? g_hash_table_lookup(failures->held, GUINT_TO_POINTER(id)) : NULL;
}

void orr_failure_drop(OrrFailures *failures, OrrFailure *failure, uint64_t holds)
{
    if (failure && (failure->holds -= holds) == 0)
        g_hash_table_remove(failures->held, GUINT_TO_POINTER(failure->id));
}

void orr_failure_count_skip(OrrFailure *failure, const char *kernel)
{
    failure->skipped[failure->skip_count++ % ORR_KEPT_SKIPS] = kernel;
}

void orr_taint_set(OrrFailures *failures, OrrRanges *taint, uint64_t offset, uint64_t bytes,
                   OrrFailure *failure)
{
    if (failure)
        failure->holds += bytes;
    else if (orr_ranges_empty(taint))
        return;
    ORR_EACH_RUN (run, taint, offset, offset + bytes)
        orr_failure_drop(failures, find_failure(failures, run.value), run.end - run.start);
    orr_ranges_set(taint, offset, offset + bytes, failure ? failure->id : 0);
}

void orr_taint_add(OrrFailures *failures, OrrRanges *taint, uint64_t offset, uint64_t bytes,
                   OrrFailure *failure)
{
    ORR_EACH_RUN (run, taint, offset, offset + bytes)
        if (!run.value)
            orr_taint_set(failures, taint, run.start, run.end - run.start, failure);
}

void orr_taint_copy(OrrFailures *failures, OrrRanges *to, uint64_t to_offset, const OrrRanges *from,
                    uint64_t from_offset, uint64_t bytes)
{
    /* The source's runs are noted and held first, since the copy may overwrite them. */
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(OrrRun));
    ORR_EACH_RUN (run, from, from_offset, from_offset + bytes) {
        if (run.value)
            find_failure(failures, run.value)->holds++;
        g_array_append_val(runs, run);
    }
    for (guint i = 0; i < runs->len; i++) {
        OrrRun run = g_array_index(runs, OrrRun, i);
        OrrFailure *failure = find_failure(failures, run.value);
        orr_taint_set(failures, to, run.start - from_offset + to_offset, run.end - run.start,
                      failure);
        orr_failure_drop(failures, failure, 1);
    }
}

OrrRun orr_taint_first_run(const OrrRanges *taint, uint64_t offset, uint64_t bytes)
{
    OrrRun run = orr_ranges_run(taint, offset, offset + bytes);
    return run.value ? run : orr_ranges_run(taint, run.end, offset + bytes);
}

OrrFailure *orr_taint_first(const OrrFailures *failures, const OrrRanges *taint, uint64_t offset,
                            uint64_t bytes)
{
    if (orr_ranges_empty(taint))
        return NULL;
    return find_failure(failures, orr_taint_first_run(taint, offset, bytes).value);
}

void orr_taint_collect(const OrrFailures *failures, const OrrRanges *taint, uint64_t offset,
                       uint64_t bytes, GPtrArray *roots)
{
    ORR_EACH_RUN (run, taint, offset, offset + bytes) {
        OrrFailure *failure = find_failure(failures, run.value);
        if (failure && !g_ptr_array_find(roots, failure, NULL))
            g_ptr_array_add(roots, failure);
    }
}

void orr_problem_blame(OrrProblem *problem, OrrFailure *const *roots, size_t count)
{
    orr_cause *causes = orr_problem_keep(problem, g_new(orr_cause, count));
    for (size_t i = 0; i < count; i++) {
        const OrrFailure *root = roots[i];
        size_t kept = MIN(root->skip_count, ORR_KEPT_SKIPS);
        const char **skipped = orr_problem_keep(problem, g_new0(const char *, kept + 1));
        for (size_t k = 0; k < kept; k++)
            skipped[k] = root->skipped[(root->skip_count - kept + k) % ORR_KEPT_SKIPS];
        const char *message = orr_problem_keep(problem, g_strdup(root->message));
        causes[i] = (orr_cause){root->id, root->kind, message, root->skip_count, skipped};
    }
    problem->error.causes = causes;
    problem->error.cause_count = count;
}
