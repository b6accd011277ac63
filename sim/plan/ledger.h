/* Admission: which requests hold rows and pages of a plan's state, and which wait for them. It only
 * counts; the memory is the plan's. */
#pragma once

#include "sim/plan/blueprint.h"

/* Allocates indexes from 0, reusing freed ones first. */
typedef struct {
    GArray *returned;
    uint32_t next;
} OrrNumbers;

/* A request's entry in the ledger. */
typedef struct {
    uint64_t id;
    orr_request_state state;
    bool holds; /* a row, and `pages` */
    uint32_t row;
    GArray *pages;
    uint32_t first_pages; /* that it takes when it is admitted */
    GList waiting;        /* its link in the queue */
} OrrClaim;

typedef struct {
    const OrrPolicy *policy;
    OrrStateLayout state;
    uint64_t usable_bytes, used_bytes;
    uint32_t max_active, active;
    uint32_t row_count, page_count; /* for which the plan needs memory */
    OrrNumbers rows, pages;
    GQueue queue; /* of deferred claims, oldest first */
} OrrLedger;

/* The ledger must start zeroed, and be cleared even after a failure. */
orr_status orr_ledger_open(OrrLedger *ledger, const OrrPolicy *policy, OrrStateLayout state,
                           OrrProblem *problem);
void orr_ledger_clear(OrrLedger *ledger);

uint32_t orr_ledger_pages_for(const OrrLedger *ledger, uint32_t tokens);
uint64_t orr_ledger_held_bytes(const OrrLedger *ledger, const OrrClaim *claim);

/* Admits or defers a zeroed claim (F10, F11). */
orr_status orr_ledger_admit(OrrLedger *ledger, OrrClaim *claim, const orr_request_options *options,
                            OrrProblem *problem);

/* Makes an admitted claim hold at least so many pages; or gives back those beyond so many. */
orr_status orr_ledger_grow(OrrLedger *ledger, OrrClaim *claim, uint32_t pages, OrrProblem *problem);
void orr_ledger_shrink(OrrLedger *ledger, OrrClaim *claim, uint32_t pages);

/* Takes a claim out of the queue, or takes back what it holds. It can be repeated. */
void orr_ledger_withdraw(OrrLedger *ledger, OrrClaim *claim);

/* Admits and returns the oldest deferred claim that now fits, or NULL. */
OrrClaim *orr_ledger_admit_next(OrrLedger *ledger);
