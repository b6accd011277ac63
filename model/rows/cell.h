/* Reads and writes any column of any row as one 64-bit number, with ORR_NULL for null. */
#pragma once

#include "model/rows/table.h"

static inline int64_t orr_cell_get(const OrrColumn *column, const void *row)
{
    const void *field = (const char *)row + column->offset;
    switch (column->type) {
    case ORR_COLUMN_INT64:
        return *(const int64_t *)field;
    case ORR_COLUMN_INT32:
        return *(const int32_t *)field == ORR_NULL32 ? ORR_NULL : *(const int32_t *)field;
    case ORR_COLUMN_FLAG:
    case ORR_COLUMN_ENUM:
        return *(const uint8_t *)field;
    default:
        return *(const uint32_t *)field ? (int64_t) * (const uint32_t *)field : ORR_NULL;
    }
}

/* `value` must fit the column. */
static inline void orr_cell_set(const OrrColumn *column, void *row, int64_t value)
{
    void *field = (char *)row + column->offset;
    switch (column->type) {
    case ORR_COLUMN_INT64:
        *(int64_t *)field = value;
        break;
    case ORR_COLUMN_INT32:
        *(int32_t *)field = value == ORR_NULL ? ORR_NULL32 : (int32_t)value;
        break;
    case ORR_COLUMN_FLAG:
    case ORR_COLUMN_ENUM:
        *(uint8_t *)field = (uint8_t)value;
        break;
    default:
        *(uint32_t *)field = value == ORR_NULL ? 0 : (uint32_t)value;
    }
}

/* No table has more columns than this, besides its id. */
#define ORR_MAX_COLUMNS 48
