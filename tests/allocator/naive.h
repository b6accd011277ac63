/* The caching allocator's rules over one flat list, searched from end to end. It shares no code
 * with the model, which it checks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t slab; /* its address */
    int64_t address;
    int64_t bytes;
    int64_t requested_bytes; /* 0 while it is free */
    int64_t birth;           /* of its slab */
    int stream;
    bool small;
} NaiveBlock;

typedef struct {
    GArray *blocks; /* NaiveBlock; those of a slab are together and in order */
    int64_t capacity_bytes;
    int64_t max_split_bytes;
    int64_t large_slab_bytes; /* 20 MiB at first */
    bool oldest_first;
    bool scatters; /* slabs are not in order of age */
    int64_t reserved_bytes;
    int64_t slab_count;
    int64_t next_slab; /* descends, as it does on a real device */
    GString *log;      /* of history entries, as Python literals */
} Naive;

/* 0 is no limit, for either. */
Naive naive_new(int64_t capacity_bytes, int64_t max_split_bytes);
void naive_clear(Naive *naive);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Naive, naive_clear)

/* A block of no bytes is out of memory. */
NaiveBlock naive_alloc(Naive *naive, int64_t bytes, int stream);
void naive_free(Naive *naive, int64_t address);
void naive_empty_cache(Naive *naive);

/* From bytes to hundreds of MiB, and often at a boundary of the rules. */
int64_t naive_random_size(GRand *random);
