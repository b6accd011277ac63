/* Happens-before: which commands are known to have ended.
 *
 * A stream runs its commands in order of id, so all that anyone knows is one id for each stream:
 * the last command on it that certainly came first. A stream learns by waiting for a fence. The
 * host learns by waiting too, and what it knows holds for all that it submits afterwards. Times
 * play no part, so a race is found however the timing fell. */
#pragma once

#include "model/base/base.h"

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
