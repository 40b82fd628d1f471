#include "predict/filter.h"

#include "core/memory.h"
#include "predict/bits.h"

#include <inttypes.h>
#include <string.h>

recsys_status rs_check_indices(const char *name, int64_t n, const int32_t *indices, int32_t limit)
{
    if (n < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the length of %s is %" PRId64 ", which is negative", name, n);
    if (n > 0 && !indices)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%s is NULL", name);
    for (int64_t k = 0; k < n; k++)
        if (indices[k] < -1 || indices[k] >= limit)
            return rs_fail(RECSYS_ERROR_ARGUMENT, "%s[%" PRId64 "] is %d: expected an index below %d, or -1", name, k,
                           indices[k], limit);
    return RECSYS_OK;
}

recsys_status rs_check_filter(const recsys_filter *filter, int32_t count, const char *what)
{
    if (filter && filter->n_items != count)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the filter was made for %d %s, but there are %d", filter->n_items, what,
                       count);
    return RECSYS_OK;
}

recsys_status recsys_filter_create(int32_t n_items, recsys_filter **out)
{
    RS_REQUIRE(out);
    if (n_items < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_items is %d, which is negative", n_items);

    recsys_filter *filter = NULL;
    RS_TRY(RS_CALLOC(filter, 1));
    const int64_t n_words = rs_bits_room(n_items);
    if (RS_CALLOC(filter->allowed, 2 * n_words) != RECSYS_OK) {
        rs_free(filter);
        return RECSYS_ERROR_MEMORY;
    }
    filter->n_items = n_items;
    filter->spare = filter->allowed + n_words;
    *out = filter;
    return recsys_filter_reset(filter);
}

recsys_status recsys_filter_reset(recsys_filter *filter)
{
    RS_REQUIRE(filter);
    const int32_t n_full_words = filter->n_items / 64;
    memset(filter->allowed, 0xff, n_full_words * sizeof *filter->allowed);
    if (filter->n_items % 64 != 0)
        filter->allowed[n_full_words] = (UINT64_C(1) << filter->n_items % 64) - 1;
    filter->includes_seen = false;
    return RECSYS_OK;
}

static void keep_only(recsys_filter *filter, const uint64_t *kept)
{
    const int64_t n_words = rs_bits_words(filter->n_items);
    for (int64_t word = 0; word < n_words; word++)
        filter->allowed[word] &= kept[word];
}

recsys_status recsys_filter_allow(recsys_filter *filter, int32_t n, const int32_t *items)
{
    RS_REQUIRE(filter);
    RS_TRY(rs_check_indices("items", n, items, filter->n_items));
    memset(filter->spare, 0, rs_bits_words(filter->n_items) * sizeof *filter->spare);
    for (int32_t k = 0; k < n; k++)
        if (items[k] >= 0)
            rs_bits_add(filter->spare, items[k]);
    keep_only(filter, filter->spare);
    return RECSYS_OK;
}

recsys_status recsys_filter_deny(recsys_filter *filter, int32_t n, const int32_t *items)
{
    RS_REQUIRE(filter);
    RS_TRY(rs_check_indices("items", n, items, filter->n_items));
    for (int32_t k = 0; k < n; k++)
        if (items[k] >= 0)
            rs_bits_remove(filter->allowed, items[k]);
    return RECSYS_OK;
}

recsys_status recsys_filter_intersect(recsys_filter *filter, const recsys_filter *other)
{
    RS_REQUIRE(filter);
    RS_REQUIRE(other);
    RS_TRY(rs_check_filter(other, filter->n_items, "items"));
    keep_only(filter, other->allowed);
    return RECSYS_OK;
}

recsys_status recsys_filter_include_seen(recsys_filter *filter, int32_t include)
{
    RS_REQUIRE(filter);
    filter->includes_seen = include != 0;
    return RECSYS_OK;
}

void recsys_filter_free(recsys_filter *filter)
{
    if (filter)
        rs_free(filter->allowed);
    rs_free(filter);
}
