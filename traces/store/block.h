/* Rows of one table on their way to the file. */
#pragma once

#include "model/rows/table.h"

typedef struct {
    OrrTable table;
    size_t count;
    size_t capacity;
    OrrId *ids;
    char *rows;
} OrrRowBlock;

static inline void *orr_row_block_at(const OrrRowBlock *block, size_t index)
{
    return block->rows + index * orr_table_info(block->table)->row_size;
}
