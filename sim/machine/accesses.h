/* The accesses to a buffer that may not have ended, and so may race with a later one. */
#pragma once

#include "model/base/names.h"
#include "sim/machine/vector_clock.h"

/* A command that accessed a buffer. */
typedef struct {
    OrrId command;
    OrrName name;
    OrrId fence; /* of its batch; 0 if that has none */
} OrrAccessor;

typedef struct {
    OrrAccessor by;
    uint32_t stream;
    bool writes;
    uint64_t start;
    uint64_t end;
} OrrAccess;

/* Of the commands with one stream, range and direction, the newest so many are remembered. Whatever
 * races with an older one races with all of these. */
#define ORR_REMEMBERED_ACCESSES 32

/* The accesses of one buffer. Zeroed, there are none. */
typedef struct {
    struct OrrSite *roots[2]; /* of reads and of writes */
    uint32_t sites;
    uint32_t sites_kept; /* by the last pruning */
} OrrAccesses;

void orr_accesses_clear(OrrAccesses *accesses);

/* What is known when a command is queued. */
typedef struct {
    const OrrId *host; /* by stream number, for every stream */
    const OrrVectorClock *stream;
} OrrKnown;

/* Appends to `races` (OrrAccess) each earlier access that conflicts with `access` and is not known
 * to have ended. */
void orr_accesses_search(const OrrAccesses *accesses, const OrrAccess *access, OrrKnown known,
                         GArray *races);

/* Remembers a command's access, and may forget those that `host` knows to have ended. */
void orr_accesses_add(OrrAccesses *accesses, const OrrAccess *access, const OrrId *host);
