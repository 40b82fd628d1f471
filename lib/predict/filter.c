#include "predict/filter.h"

#include "predict/bits.h"
#include "predict/lookup.h"
#include "urm/fingerprint.h"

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

uint64_t rs_numbering(rs_axis axis)
{
    return axis.ids ? rs_fingerprint_axis(0, axis) | 1 : 0;
}

static recsys_status check_match(const recsys_filter *filter, int32_t count, uint64_t numbering, const char *what)
{
    if (filter->n_items != count)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the filter was made for %d %s, but there are %d", filter->n_items, what,
                       count);
    const uint64_t own = filter->tags[0]->numbering;
    if (own != 0 && numbering != 0 && own != numbering)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "the filter belongs to a predictor with other %s, or the same in another order: make it afresh "
                       "for each model",
                       what);
    return RECSYS_OK;
}

recsys_status rs_check_filter(const recsys_filter *filter, int32_t count, uint64_t numbering, const char *what)
{
    if (!filter)
        return RECSYS_OK;
    RS_TRY(check_match(filter, count, numbering, what));
    for (int32_t k = 0; k < filter->n_tags && filter->is_narrowed && numbering != 0; k++)
        if (filter->tags[k]->numbering == 0)
            atomic_compare_exchange_strong(&filter->tags[k]->numbering, &(uint64_t){0}, numbering);
    return RECSYS_OK;
}

static void release_tags(recsys_filter *filter, int32_t n_kept)
{
    for (; filter->n_tags > n_kept; filter->n_tags--)
        if (rs_release(&filter->tags[filter->n_tags - 1]->references))
            rs_free(filter->tags[filter->n_tags - 1]);
}

recsys_status recsys_filter_create(int32_t n_items, recsys_filter **out)
{
    RS_REQUIRE(out);
    if (n_items < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_items is %d, which is negative", n_items);

    recsys_filter *filter = NULL;
    RS_TRY(RS_CALLOC(filter, 1));
    const int64_t n_words = rs_bits_room(n_items);
    if (RS_CALLOC(filter->allowed, 2 * n_words) != RECSYS_OK || RS_CALLOC(filter->tags[0], 1) != RECSYS_OK) {
        recsys_filter_free(filter);
        return RECSYS_ERROR_MEMORY;
    }
    filter->n_tags = 1;
    filter->n_items = n_items;
    filter->spare = filter->allowed + n_words;
    *out = filter;
    return recsys_filter_reset(filter);
}

recsys_status recsys_filter_for_items(const recsys_predictor *predictor, recsys_filter **out)
{
    RS_REQUIRE(predictor);
    const rs_axis items = rs_predictor_items(predictor);
    RS_TRY(recsys_filter_create(items.count, out));
    (*out)->knows_items = true;
    (*out)->ids = rs_ids_retain(items.ids);
    (*out)->tags[0]->numbering = rs_numbering(items);
    return RECSYS_OK;
}

recsys_status rs_filter_copy(const recsys_filter *filter, recsys_filter **out)
{
    *out = NULL;
    if (!filter)
        return RECSYS_OK;
    RS_TRY(recsys_filter_create(filter->n_items, out));
    (*out)->includes_seen = filter->includes_seen;
    return recsys_filter_intersect(*out, filter);
}

recsys_status recsys_filter_reset(recsys_filter *filter)
{
    RS_REQUIRE(filter);
    const int32_t n_full_words = filter->n_items / 64;
    memset(filter->allowed, 0xff, n_full_words * sizeof *filter->allowed);
    if (filter->n_items % 64 != 0)
        filter->allowed[n_full_words] = (UINT64_C(1) << filter->n_items % 64) - 1;
    filter->includes_seen = filter->is_narrowed = false;
    release_tags(filter, 1);
    if (!filter->ids)
        filter->tags[0]->numbering = 0;
    return RECSYS_OK;
}

static void keep_only(recsys_filter *filter, const uint64_t *kept)
{
    const int64_t n_words = rs_bits_words(filter->n_items);
    for (int64_t word = 0; word < n_words; word++)
        filter->allowed[word] &= kept[word];
    filter->is_narrowed = true;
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
    filter->is_narrowed = true;
    return RECSYS_OK;
}

/* What comes of two filters belongs where either does. */
static recsys_status join(recsys_filter *filter, const recsys_filter *other)
{
    RS_REQUIRE(filter);
    RS_REQUIRE(other);
    RS_TRY(rs_check_filter(other, filter->n_items, filter->tags[0]->numbering, "items"));
    const uint64_t numbering = other->tags[0]->numbering;
    if (numbering != 0)
        filter->tags[0]->numbering = numbering;
    for (int32_t k = 0; k < other->n_tags && numbering == 0 && other->is_narrowed && other != filter; k++)
        if (filter->n_tags < RS_MAX_FILTER_TAGS) {
            rs_retain(&other->tags[k]->references);
            filter->tags[filter->n_tags++] = other->tags[k];
        }
    return RECSYS_OK;
}

recsys_status recsys_filter_intersect(recsys_filter *filter, const recsys_filter *other)
{
    RS_TRY(join(filter, other));
    keep_only(filter, other->allowed);
    return RECSYS_OK;
}

recsys_status recsys_filter_unite(recsys_filter *filter, const recsys_filter *other)
{
    RS_TRY(join(filter, other));
    const int64_t n_words = rs_bits_words(filter->n_items);
    for (int64_t word = 0; word < n_words; word++)
        filter->allowed[word] |= other->allowed[word];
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
    if (!filter)
        return;
    rs_free(filter->allowed);
    release_tags(filter, 0);
    rs_ids_release(filter->ids);
    recsys_catalogue_free(filter->catalogue);
    rs_free(filter->rows);
    rs_free(filter);
}
