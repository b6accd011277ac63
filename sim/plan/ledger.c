/* Admission: who holds a plan's state, and who waits for it. */
#include "sim/plan/ledger.h"

static uint32_t take_number(OrrNumbers *numbers)
{
    GArray *returned = numbers->returned;
    if (returned->len == 0)
        return numbers->next++;
    uint32_t number = g_array_index(returned, uint32_t, returned->len - 1);
    g_array_set_size(returned, returned->len - 1);
    return number;
}

/* Saturates, as nothing that large ever fits. */
static uint64_t bytes_of(const OrrLedger *ledger, uint64_t rows, uint64_t pages)
{
    uint64_t for_rows;
    uint64_t bytes;
    if (__builtin_mul_overflow(ledger->state.fixed_bytes, rows, &for_rows) ||
        __builtin_mul_overflow(ledger->state.page_bytes, pages, &bytes) ||
        __builtin_add_overflow(bytes, for_rows, &bytes))
        return UINT64_MAX;
    return bytes;
}

uint32_t orr_ledger_pages_for(const OrrLedger *ledger, uint32_t tokens)
{
    return ledger->state.page_tokens && tokens ? (tokens - 1) / ledger->state.page_tokens + 1 : 0;
}

uint64_t orr_ledger_held_bytes(const OrrLedger *ledger, const OrrClaim *claim)
{
    return claim->holds ? bytes_of(ledger, 1, claim->pages->len) : 0;
}

orr_status orr_ledger_open(OrrLedger *ledger, const OrrPolicy *policy, OrrStateLayout state,
                           OrrProblem *problem)
{
    ledger->policy = policy;
    ledger->state = state;
    ledger->rows.returned = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    ledger->pages.returned = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    const orr_admission *limits = &policy->admission;
    uint64_t rows = limits->sequences;
    uint64_t pages = rows * orr_ledger_pages_for(ledger, state.max_tokens);
    ledger->usable_bytes = policy->admits ? limits->capacity_bytes - limits->reserve_bytes
                                          : bytes_of(ledger, rows, pages);
    ledger->max_active = policy->admits || ledger->usable_bytes ? limits->sequences : UINT32_MAX;
    if (state.fixed_bytes)
        rows = CLAMP(ledger->usable_bytes / state.fixed_bytes, 1, rows);
    if (state.page_bytes)
        pages = CLAMP(ledger->usable_bytes / state.page_bytes, 1, pages);
    if (pages > ORR_MAX_LIST)
        return ORR_REFUSE(problem, ORR_LIMIT,
                          "the state would have more than %d pages; raise `page_tokens`",
                          ORR_MAX_LIST);
    ledger->row_count = (uint32_t)rows;
    ledger->page_count = (uint32_t)pages;
    return ORR_OK;
}

void orr_ledger_clear(OrrLedger *ledger)
{
    g_clear_pointer(&ledger->rows.returned, g_array_unref);
    g_clear_pointer(&ledger->pages.returned, g_array_unref);
}

static bool fits(const OrrLedger *ledger, const OrrClaim *claim)
{
    return ledger->active < ledger->max_active &&
           bytes_of(ledger, 1, claim->first_pages) <= ledger->usable_bytes - ledger->used_bytes;
}

static void add_pages(OrrLedger *ledger, OrrClaim *claim, uint32_t pages)
{
    while (claim->pages->len < pages) {
        uint32_t page = take_number(&ledger->pages);
        g_array_append_val(claim->pages, page);
        ledger->used_bytes += ledger->state.page_bytes;
    }
}

static void grant(OrrLedger *ledger, OrrClaim *claim)
{
    claim->state = ORR_REQUEST_ADMITTED;
    claim->holds = true;
    claim->row = take_number(&ledger->rows);
    claim->pages = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    ledger->active++;
    ledger->used_bytes += ledger->state.fixed_bytes;
    add_pages(ledger, claim, claim->first_pages);
}

static orr_status defer(OrrLedger *ledger, OrrClaim *claim, OrrProblem *problem)
{
    const orr_admission *limits = &ledger->policy->admission;
    uint64_t bytes = bytes_of(ledger, 1, claim->first_pages);
    uint64_t free_bytes = ledger->usable_bytes - ledger->used_bytes;
    if (!ledger->policy->admits)
        return ORR_REFUSE_SIZES(problem, ORR_OOM, bytes, free_bytes,
                                "the plan has state for %u sequences; release a request, or raise "
                                "the policy's `sequences`",
                                limits->sequences);
    if (bytes > ledger->usable_bytes)
        return ORR_REFUSE_SIZES(problem, ORR_REJECTED, bytes, ledger->usable_bytes,
                                "the request needs %" G_GUINT64_FORMAT " bytes, and only "
                                "%" G_GUINT64_FORMAT
                                " are usable; shorten it, or raise the capacity",
                                bytes, ledger->usable_bytes);
    if (limits->never_defer || ledger->queue.length >= limits->queue_depth) {
        orr_problem_set(problem, ORR_REJECTED, bytes, free_bytes,
                        "the request does not fit now, and %s; try again after a release",
                        limits->never_defer ? "the policy never defers" : "the queue is full");
        problem->error.retryable = true;
        return ORR_REJECTED;
    }
    claim->state = ORR_REQUEST_DEFERRED;
    claim->waiting.data = claim;
    g_queue_push_tail_link(&ledger->queue, &claim->waiting);
    return ORR_OK;
}

orr_status orr_ledger_admit(OrrLedger *ledger, OrrClaim *claim, const orr_request_options *options,
                            OrrProblem *problem)
{
    uint32_t whole = MAX(options->tokens, options->first_tokens);
    if (options->tokens && options->tokens < whole)
        return ORR_REFUSE(problem, ORR_INVALID,
                          "`first_tokens` is %u, of only %u `tokens`; lower it",
                          options->first_tokens, options->tokens);
    if (whole > ledger->state.max_tokens)
        return ORR_REFUSE(problem, ORR_PLAN,
                          "the request has %u tokens, and the model's `max_tokens` is %u; shorten "
                          "it, or raise that",
                          whole, ledger->state.max_tokens);
    bool at_once = ledger->policy->admission.whole_input || !options->first_tokens;
    claim->first_pages = orr_ledger_pages_for(ledger, at_once ? whole : options->first_tokens);
    if (!fits(ledger, claim))
        return defer(ledger, claim, problem);
    grant(ledger, claim);
    return ORR_OK;
}

orr_status orr_ledger_grow(OrrLedger *ledger, OrrClaim *claim, uint32_t pages, OrrProblem *problem)
{
    uint64_t bytes = bytes_of(ledger, 0, pages - MIN(pages, claim->pages->len));
    uint64_t free_bytes = ledger->usable_bytes - ledger->used_bytes;
    if (bytes > free_bytes) {
        orr_problem_set(problem, ORR_OOM, bytes, free_bytes,
                        "request %" G_GUINT64_FORMAT
                        " has outgrown the free pages; release another "
                        "request, or admit with `whole_input`",
                        claim->id);
        problem->error.retryable = true;
        problem->error.request = claim->id;
        return ORR_OOM;
    }
    add_pages(ledger, claim, pages);
    return ORR_OK;
}

void orr_ledger_shrink(OrrLedger *ledger, OrrClaim *claim, uint32_t pages)
{
    for (uint32_t held = claim->pages->len; held > pages; held--) {
        g_array_append_val(ledger->pages.returned, g_array_index(claim->pages, uint32_t, held - 1));
        g_array_set_size(claim->pages, held - 1);
        ledger->used_bytes -= ledger->state.page_bytes;
    }
}

static void leave_queue(OrrLedger *ledger, OrrClaim *claim)
{
    g_queue_unlink(&ledger->queue, &claim->waiting);
    claim->waiting.data = NULL;
}

void orr_ledger_withdraw(OrrLedger *ledger, OrrClaim *claim)
{
    if (claim->waiting.data)
        leave_queue(ledger, claim);
    if (!claim->holds)
        return;
    orr_ledger_shrink(ledger, claim, 0);
    g_clear_pointer(&claim->pages, g_array_unref);
    g_array_append_val(ledger->rows.returned, claim->row);
    ledger->used_bytes -= ledger->state.fixed_bytes;
    ledger->active--;
    claim->holds = false;
}

OrrClaim *orr_ledger_admit_next(OrrLedger *ledger)
{
    for (GList *link = ledger->queue.head; link && ledger->active < ledger->max_active;
         link = link->next) {
        OrrClaim *claim = link->data;
        if (fits(ledger, claim)) {
            leave_queue(ledger, claim);
            grant(ledger, claim);
            return claim;
        }
    }
    return NULL;
}
