/* Where some values lie and how far apart, in a way that outliers do not move. */
#pragma once

#include "model/base/sort.h"

typedef struct {
    double median;
    double deviation; /* for normal noise, its standard deviation */
} OrrSpread;

/* Overwrites the values. Zero if there are none. */
OrrSpread orr_spread_of(int64_t *values, size_t count);
