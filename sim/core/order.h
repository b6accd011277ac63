/* Happens-before: which commands are known to have ended, and the accesses that may not have.
 *
 * A stream runs its commands in order of id, so all that anyone knows is one id for each stream:
 * the last command on it that certainly came first. A stream learns by waiting for a fence. The
 * host learns by waiting too, and what it knows holds for all that it submits afterwards. Times
 * play no part, so a race is found however the timing fell. */
#pragma once

#include "model/base/names.h"

/* Never changed once it is shared. NULL knows nothing. */
typedef struct OrrKnowledge OrrKnowledge;

OrrKnowledge *orr_knowledge_ref(OrrKnowledge *knowledge);
void orr_knowledge_unref(OrrKnowledge *knowledge);

/* The last command on `stream` that is known to have ended, or 0. */
OrrId orr_knowledge_seen(const OrrKnowledge *knowledge, uint32_t stream);

/* Replaces `*knowledge` by one that also knows `command` on `stream`, and all that `its` does. */
void orr_knowledge_learn(OrrKnowledge **knowledge, uint32_t stream, OrrId command,
                         OrrKnowledge *its);

/* Adds it to `host`, which is indexed by stream number. */
void orr_knowledge_tell_host(OrrKnowledge *knowledge, OrrId *host);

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
