/* Selection by bisection: counting the entries above a cut is a vector pass with no branch to mispredict. */
#include "kernels/prune.h"

#include "kernels/vector.h"

typedef struct {
    int32_t *items;
    float *values;
    int32_t count;
} entries;

/* The bits of |value|, which order as the sizes do. */
RS_INLINE int32_t size_of(float value)
{
    int32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits & INT32_MAX;
}

RS_INLINE rs_mask load_sizes(const float *values)
{
    return (rs_mask)rs_magnitude(rs_load(values));
}

RS_INLINE int32_t sum_lanes(rs_mask counts)
{
    int32_t sum = 0;
    for (int lane = 0; lane < RS_LANES; lane++)
        sum += counts[lane];
    return sum;
}

static int32_t count_at_least(entries list, int32_t size)
{
    rs_mask counts = {0};
    int32_t k = 0;
    for (; k <= list.count - RS_LANES; k += RS_LANES)
        counts -= load_sizes(list.values + k) >= size;
    int32_t count = sum_lanes(counts);
    for (; k < list.count; k++)
        count += size_of(list.values[k]) >= size;
    return count;
}

/* A cut keeps the entries larger than `size`, and those of that size up to `last_item`. */
RS_INLINE int32_t survives(entries list, int32_t k, int32_t size, int32_t last_item)
{
    return size_of(list.values[k]) > size - (list.items[k] <= last_item);
}

static int32_t count_survivors(entries list, int32_t size, int32_t last_item)
{
    int32_t count = 0;
    for (int32_t k = 0; k < list.count; k++)
        count += survives(list, k, size, last_item);
    return count;
}

static int32_t cut(entries list, int32_t size, int32_t last_item)
{
    int32_t count = 0;
    for (int32_t k = 0; k < list.count; k++) {
        const int32_t stays = survives(list, k, size, last_item);
        list.items[count] = list.items[k];
        list.values[count] = list.values[k];
        count += stays;
    }
    return count;
}

/* Drops the entries smaller than the k-th largest. Once a cut has left few, the later passes read only those. */
static int32_t cut_by_size(entries *list, int32_t k)
{
    int32_t low = 1;          /* keeps k or more, if there are as many */
    int32_t high = INT32_MAX; /* keeps fewer */
    while (high - low > 1 && list->count > k) {
        const int32_t middle = low + (high - low) / 2;
        const int32_t count = count_at_least(*list, middle);
        if (count < k)
            high = middle;
        else
            low = middle;
        if (count == k || (count > k && count - k < list->count / 4))
            list->count = cut(*list, low, INT32_MAX);
    }
    list->count = cut(*list, low, INT32_MAX);
    return low;
}

/* Of the entries of the least size, `size`, drops the highest items until k entries are left. */
static int32_t cut_ties(entries list, int32_t size, int32_t k)
{
    int32_t low = 0;
    int32_t high = 0;
    for (int32_t entry = 0; entry < list.count; entry++)
        high = list.items[entry] > high ? list.items[entry] : high;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        const int32_t count = count_survivors(list, size, middle);
        if (count < k)
            low = middle + 1;
        else
            high = middle;
        if (count == k)
            break;
    }
    return cut(list, size, high);
}

static int32_t keep_largest(int32_t *items, float *values, int32_t count, int32_t k)
{
    entries list = {items, values, count};
    k = k > 0 ? k : count;
    const int32_t size = cut_by_size(&list, k);
    return list.count > k ? cut_ties(list, size, k) : list.count;
}

const rs_prune_kernels RS_KERNEL_TABLE(prune) = {keep_largest};
