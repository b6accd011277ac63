/* Which work of two runs is the same. Things get 64-bit keys that depend on texts and numbers,
 * never on ids, so equal keys mean the same thing in either run. */
#pragma once

#include "sim/replay/network.h"

/* Numbers keys from 1, in order of first use. Zeroed, it is empty. */
typedef struct {
    struct OrrKeySlot *slots;
    size_t capacity;
    OrrId count;
} OrrKeys;

OrrId orr_keys_add(OrrKeys *keys, uint64_t key);

/* 0 if it was never added. */
OrrId orr_keys_find(const OrrKeys *keys, uint64_t key);

void orr_keys_clear(OrrKeys *keys);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrrKeys, orr_keys_clear)

/* The keys of one run. */
typedef struct {
    const OrrNetwork *network;
    uint64_t *work;  /* by command */
    uint64_t *stems; /* by name, once asked for */
} OrrMatchKeys;

/* Commands are the same work if they agree in kind, in their name's stem, and in operator input
 * shapes, grid and bytes. Each of the last three counts only where both runs know it for every
 * command of that name. */
void orr_match(const OrrNetwork *first, const OrrNetwork *second, OrrMatchKeys out_keys[2]);
void orr_match_keys_clear(OrrMatchKeys *keys);

/* The key of a name without its counters and hashes; 0 for no name. */
uint64_t orr_match_stem(OrrMatchKeys *keys, OrrName name);

/* A process's rank, or 0 if it is the only one: a rank recorded alone matches any other. */
int32_t orr_match_rank(const OrrWorkload *workload, OrrId process);
