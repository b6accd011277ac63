/* A run's digest: a sink that hashes what was simulated. Each row is hashed by itself and the
 * hashes are summed, so the order in which rows arrive does not matter. */
#pragma once

#include "model/rows/table.h"

typedef struct {
    OrrSink sink;
    uint64_t low, high;
} OrrDigest;

typedef struct {
    char text[33]; /* 32 hex digits */
} OrrDigestText;

/* Of no rows. It owns nothing, and `names` must outlive it. */
OrrDigest orr_digest_start(OrrNames *names);

OrrDigestText orr_digest_text(const OrrDigest *digest);
