/* The accesses to a buffer that may not have ended, and so may race with a later one. */
#pragma once

#include "model/base/names.h"
#include "sim/core/machine/knowledge.h"

/* A command that touched a buffer. */
typedef struct {
    OrrId command;
    OrrName name;
    OrrId fence; /* of its batch; 0 if that has none */
} OrrToucher;

typedef struct {
    OrrToucher by;
    uint32_t stream;
    bool writes;
    uint64_t start;
    uint64_t end;
} OrrTouch;

/* Of the commands with one stream, range and direction, the newest so many are remembered. Whatever
 * races with an older one races with all of these. */
#define ORR_REMEMBERED_TOUCHES 32

/* The touches of one buffer. Zeroed, there are none. */
typedef struct {
    struct OrrSite *roots[2]; /* of reads and of writes */
    uint32_t sites;
    uint32_t sites_kept; /* by the last pruning */
} OrrTouches;

void orr_touches_clear(OrrTouches *touches);

/* What is known when a command is queued. */
typedef struct {
    const OrrId *host; /* by stream number, for every stream */
    const OrrKnowledge *stream;
} OrrKnown;

/* Appends to `races` (OrrTouch) each earlier touch that conflicts with `touch` and is not known to
 * have ended. */
void orr_touches_search(const OrrTouches *touches, const OrrTouch *touch, OrrKnown known,
                        GArray *races);

/* Remembers a command's touch, and may forget those that `host` knows to have ended. */
void orr_touches_add(OrrTouches *touches, const OrrTouch *touch, const OrrId *host);
