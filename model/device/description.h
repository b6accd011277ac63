/* What a device is and what it costs, as key files describe it (doc/devices.md). */
#pragma once

#include "model/device/problem.h"

/* All are 0 on the reference device. A rate of 0 is free too. */
typedef struct {
    OrrTime submit_ns;    /* host time of a submission */
    OrrTime query_ns;     /* of a query */
    OrrTime alloc_ns;     /* of an allocation that takes a new page */
    OrrTime latency_ns;   /* from a submission's end to the earliest start of its work */
    OrrTime gap_ns;       /* between commands on a stream */
    OrrTime graph_gap_ns; /* between commands of a replayed segment */
    OrrTime wake_ns;      /* from the end of work to the return of a call that waits for it */
    int64_t upload_bytes_per_s;
    int64_t download_bytes_per_s;
    int64_t pageable_bytes_per_s;
    int64_t copy_bytes_per_s;
} OrrCosts;

typedef struct {
    char *id;
    char *version;
    orr_device_class device_class;
    bool caching; /* its automatic pool is PyTorch's caching allocator */
    uint64_t memory_bytes;
    uint64_t max_allocation_bytes;
    uint64_t page_bytes;
    char **capabilities;
    char **operations;
    GArray *profiles; /* orr_profile */
    orr_limits limits;
    OrrCosts costs;
} OrrDescription;

/* Makes it the reference device. */
void orr_description_init(OrrDescription *description);
void orr_description_clear(OrrDescription *description);

/* The key file of a built-in device, or NULL. */
const char *orr_description_builtin(const char *name);

/* Their names, joined by commas. The caller frees it. */
char *orr_description_builtins(void);

/* Each overrides some keys: by the text of a key file, or by "key=value key=value". */
orr_status orr_description_read(OrrDescription *description, const char *text, OrrProblem *problem);
orr_status orr_description_set(OrrDescription *description, const char *settings,
                               OrrProblem *problem);

/* 64 hex digits over all its keys. The caller frees it. */
char *orr_description_fingerprint(const OrrDescription *description);

/* How long `bytes` take at a rate, rounded up. */
OrrTime orr_transfer_ns(uint64_t bytes, int64_t bytes_per_s);
