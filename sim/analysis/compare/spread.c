/* The median and the median absolute deviation. */
#include "sim/analysis/compare/spread.h"

#define NORMAL_DEVIATIONS_PER_MEDIAN_ONE 1.4826

OrrSpread orr_spread_of(int64_t *values, size_t count)
{
    if (count < 2)
        return (OrrSpread){.median = count ? (double)values[0] : 0};
    int64_t median = orr_median_of(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = ABS(values[i] - median);
    /* A few values lie nearer to their own median than to the true one. */
    double correction = (double)count / ((double)count - 0.8);
    return (OrrSpread){(double)median, NORMAL_DEVIATIONS_PER_MEDIAN_ONE * correction *
                                           (double)orr_median_of(values, count)};
}
