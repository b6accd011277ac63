/* A natural merge sort and a selection. qsort() and g_array_sort() cost a call per comparison and
 * gain nothing from runs, which made sorting a fifth of a replay. */
#include "model/base/sort.h"

#include <string.h>

static bool precedes(const OrrSortKey *a, const OrrSortKey *b)
{
    return a->major != b->major ? a->major < b->major : a->minor < b->minor;
}

static size_t end_of_run(const OrrSortKey *keys, size_t start, size_t count)
{
    size_t end = start + 1;
    while (end < count && !precedes(&keys[end], &keys[end - 1]))
        end++;
    return end;
}

/* Merges keys[0, middle) with keys[middle, end). */
static void merge(OrrSortKey *keys, size_t middle, size_t end, OrrSortKey *spare)
{
    size_t out = 0;
    while (!precedes(&keys[middle], &keys[out]))
        if (++out == middle)
            return;
    size_t left_count = middle - out;
    memcpy(spare, keys + out, left_count * sizeof *keys);
    for (size_t left = 0, right = middle; left < left_count; out++) {
        bool take_right = right < end && precedes(&keys[right], &spare[left]);
        keys[out] = take_right ? keys[right++] : spare[left++];
    }
}

void orr_sort_keys(OrrSortKey *keys, size_t count)
{
    g_autofree OrrSortKey *spare = g_new(OrrSortKey, count);
    /* Where the unmerged runs start. Each is over twice as long as the next, so 64 suffice. */
    size_t starts[64];
    size_t depth = 0;
    for (size_t end = 0; end < count;) {
        starts[depth++] = end;
        end = end_of_run(keys, end, count);
        for (; depth > 1; depth--) {
            size_t left = starts[depth - 2];
            size_t right = starts[depth - 1];
            if (end < count && right - left > 2 * (end - right))
                break;
            merge(keys + left, right - left, end - left, spare);
        }
    }
}

size_t orr_sort_find(const OrrSortKey *keys, size_t count, int64_t major)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (keys[middle].major < major)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Hoare's selection. The pivot is drawn by a fixed generator, so that no ordinary pattern in the
 * values makes it quadratic. */
static int64_t select_nth(int64_t *values, size_t count, size_t nth)
{
    uint64_t seed = count;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        int64_t pivot = values[low + (ptrdiff_t)((seed >> 33) % (uint64_t)(high - low + 1))];
        ptrdiff_t i = low;
        ptrdiff_t j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                int64_t swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        if (j < (ptrdiff_t)nth)
            low = i;
        if ((ptrdiff_t)nth < i)
            high = j;
    }
    return values[nth];
}

int64_t orr_quantile(int64_t *values, size_t count, double fraction)
{
    return count ? select_nth(values, count, (size_t)((double)(count - 1) * fraction)) : ORR_NULL;
}

int64_t orr_median_of(int64_t *values, size_t count)
{
    if (count == 0)
        return ORR_NULL;
    int64_t lower = select_nth(values, count, (count - 1) / 2);
    return count % 2 ? lower : lower + (select_nth(values, count, count / 2) - lower) / 2;
}

int64_t orr_median(GArray *values)
{
    return orr_median_of((void *)values->data, values->len);
}
