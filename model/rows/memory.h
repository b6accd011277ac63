/* Rows about device memory: buffers, and each change in what is in use. */
#pragma once

#include "model/rows/table.h"

/* Its id is its handle. */
typedef struct {
    int64_t bytes; /* as requested */
    int64_t recorded_address;
    OrrId device;
    OrrId stream;
    OrrName name;
    OrrName usage;
    OrrName site;  /* the source line that asked for it */
    OrrName stack; /* all frames, innermost first, one to a line */
} OrrAllocation;

/* Its lifetime follows from the memory rows that name it. */
typedef struct {
    OrrAllocation item;
    int64_t address;
} OrrAllocationRow;

/* The values are stored, so the list only grows at its end. */
typedef enum {
    ORR_MEMORY_START, /* the state when the recording begins */
    ORR_MEMORY_ALLOC,
    ORR_MEMORY_FREE,
    ORR_MEMORY_RESERVE, /* a pool takes memory from the device */
    ORR_MEMORY_RELEASE, /* and gives it back */
} OrrMemoryAction;

/* Ids ascend in order of occurrence. */
typedef struct {
    OrrTime recorded_ns;
    int64_t recorded_allocated_bytes; /* on its device, afterwards */
    int64_t recorded_reserved_bytes;
    OrrId device;
    OrrId thread; /* whose progress it follows under a what-if */
    OrrId allocation;
    uint8_t action; /* OrrMemoryAction */
} OrrMemoryEvent;

typedef struct {
    OrrMemoryEvent item;
    OrrTime time_ns;
    int64_t allocated_bytes;
    int64_t reserved_bytes;
} OrrMemoryRow;

extern const OrrTableInfo orr_allocation_table, orr_memory_table;
