/* Crews: the sets of devices that parties are made of. One that recurs is a process group, or two
 * neighbours in a pipeline. */
#pragma once

#include "sim/replay/infer/ranks/pool.h"

/* A crew is known by the sum of its members' marks, so that of a union is the sum of its parts'. */
static inline uint64_t orr_crew_mark(uint32_t member)
{
    return orr_hash_mix(orr_hash_mix(1, member), member);
}

/* A party, at the index of its first kernel. */
typedef struct {
    uint64_t crew;
    OrrSpan transfer;  /* from its last start to its first end */
    OrrTime spread_ns; /* of its ends */
    uint32_t repeats;  /* how many parties have that crew */
} OrrParty;

/* An array as long as the pool, which the caller frees. */
OrrParty *orr_parties_of(const OrrPool *pool);

/* Splits each party that is several crews whose ends coincide. */
void orr_split_coincidences(OrrPool *pool);
