/* URMs from the caller's arrays. */
#include "urm/build.h"

#include "urm/events.h"

#include <inttypes.h>
#include <math.h>

enum { ID_BATCH = 1024 };

static const rs_option rows[] = {
    RS_DUPLICATES_OPTION(offsetof(rs_build_settings, duplicates)),
    RS_THREADS_OPTION(rs_build_settings, run, "auto"),
};
static const recsys_option_table table = {"building a URM", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_urm_build_options(void)
{
    return &table;
}

recsys_status rs_build_settings_read(const recsys_options *options, rs_build_settings *settings)
{
    *settings = (rs_build_settings){0};
    RS_TRY(rs_options_read(options, &table, settings));
    return rs_run_prepare(&settings->run, options);
}

static recsys_status check_shape(int32_t n_users, int32_t n_items)
{
    if (n_users > RS_MAX_AXIS || n_items > RS_MAX_AXIS)
        return rs_fail(RECSYS_ERROR_LIMIT, "there are %d users and %d items, and the limit for each is %d", n_users,
                       n_items, RS_MAX_AXIS);
    return RECSYS_OK;
}

static recsys_status tidy(recsys_urm *urm, const rs_build_settings *settings)
{
    const int64_t n_given = rs_csr_n_entries(&urm->ratings);
    urm->duplicates = (rs_duplicates)settings->duplicates;
    RS_TRY(rs_urm_sort_and_merge(urm, settings->run.threads));
    urm->n_merged = n_given - rs_csr_n_entries(&urm->ratings);
    return RECSYS_OK;
}

recsys_status rs_urm_assemble(recsys_urm *urm, rs_triplets *triplets, const rs_build_settings *settings)
{
    if (urm->user_ids)
        urm->ratings.n_rows = rs_ids_count(urm->user_ids);
    if (urm->item_ids)
        urm->ratings.n_columns = rs_ids_count(urm->item_ids);
    RS_TRY(check_shape(urm->ratings.n_rows, urm->ratings.n_columns));
    RS_TRY(rs_group_by_row(triplets, settings->run.threads, &urm->ratings, &urm->times));
    return tidy(urm, settings);
}

static recsys_status check_count(int64_t count, const char *name)
{
    return count >= 0 ? RECSYS_OK : rs_fail(RECSYS_ERROR_ARGUMENT, "%s is %" PRId64 ", which is negative", name, count);
}

static recsys_status check_offsets(const int64_t *offsets, int32_t n)
{
    RS_REQUIRE(offsets);
    if (offsets[0] != 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "offsets[0] is %" PRId64 ", not 0", offsets[0]);
    for (int32_t k = 0; k < n; k++)
        if (offsets[k + 1] < offsets[k])
            return rs_fail(RECSYS_ERROR_ARGUMENT, "offsets[%d] is %" PRId64 ", less than the %" PRId64 " before it",
                           k + 1, offsets[k + 1], offsets[k]);
    for (int32_t k = 0; k < n; k++)
        if (offsets[k + 1] - offsets[k] > INT32_MAX)
            return rs_fail(RECSYS_ERROR_LIMIT, "offsets[%d] is over %d more than the one before it", k + 1, INT32_MAX);
    return RECSYS_OK;
}

static recsys_status check_indices(const int32_t *indices, int64_t n, int32_t bound, const char *what)
{
    if (n > 0 && !indices)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%s is NULL", what);
    for (int64_t k = 0; k < n; k++)
        if ((uint32_t)indices[k] >= (uint32_t)bound)
            return rs_fail(RECSYS_ERROR_ARGUMENT, "%s[%" PRId64 "] is %d, but there are %d %s", what, k, indices[k],
                           bound, what);
    return RECSYS_OK;
}

static recsys_status check_finite(const float *values, const double *times, int64_t n)
{
    for (int64_t k = 0; values && k < n; k++)
        if (!isfinite(values[k]))
            return rs_fail(RECSYS_ERROR_DATA, "values[%" PRId64 "] is %g; values must be finite", k, values[k]);
    for (int64_t k = 0; times && k < n; k++)
        if (!isfinite(times[k]))
            return rs_fail(RECSYS_ERROR_DATA, "times[%" PRId64 "] is %g; times must be finite", k, times[k]);
    return RECSYS_OK;
}

/* What every building call holds while it works. */
typedef struct {
    rs_build_settings settings;
    rs_triplets triplets;
    recsys_urm *urm;
} builder;

static recsys_status begin(builder *build, int32_t n_users, int32_t n_items, const recsys_options *options,
                           rs_duplicates by_default)
{
    RS_TRY(check_count(n_users, "n_users"));
    RS_TRY(check_count(n_items, "n_items"));
    RS_TRY(check_shape(n_users, n_items));
    RS_TRY(rs_build_settings_read(options, &build->settings));
    if (build->settings.duplicates == RS_DUPLICATES_AUTO)
        build->settings.duplicates = (int32_t)by_default;
    RS_TRY(rs_urm_new(&build->urm));
    build->urm->ratings = (rs_csr){.n_rows = n_users, .n_columns = n_items};
    return RECSYS_OK;
}

static recsys_status end(builder *build, recsys_status status, recsys_urm **out)
{
    if (status == RECSYS_OK)
        status = rs_urm_assemble(build->urm, &build->triplets, &build->settings);
    rs_triplets_free(&build->triplets);
    return rs_urm_finish(build->urm, status, out);
}

static void copy_if_given(void *target, const void *source, int64_t count, size_t width)
{
    if (source)
        memcpy(target, source, (size_t)count * width);
}

/* Copies whichever arrays are given. The caller fills in the users or the items where they are not. */
static recsys_status take_entries(rs_triplets *triplets, int64_t n, const int32_t *users, const int32_t *items,
                                  const float *values, const double *times)
{
    RS_TRY(check_count(n, "n_entries"));
    RS_TRY(check_finite(values, times, n));
    *triplets = (rs_triplets){.has_values = values != NULL, .has_times = times != NULL};
    RS_TRY(rs_triplets_reserve(triplets, n));
    triplets->count = n;
    copy_if_given(triplets->rows, users, n, sizeof *users);
    copy_if_given(triplets->columns, items, n, sizeof *items);
    copy_if_given(triplets->values, values, n, sizeof *values);
    copy_if_given(triplets->times, times, n, sizeof *times);
    return RECSYS_OK;
}

static recsys_status take_rows(builder *build, const int64_t *offsets, const int32_t *items, const float *values)
{
    rs_csr *ratings = &build->urm->ratings;
    RS_TRY(check_offsets(offsets, ratings->n_rows));
    const int64_t n = offsets[ratings->n_rows];
    RS_TRY(check_indices(items, n, ratings->n_columns, "items"));
    RS_TRY(check_finite(values, NULL, n));
    RS_TRY(rs_csr_alloc(ratings->n_rows, ratings->n_columns, n, values != NULL, ratings));
    copy_if_given(ratings->offsets, offsets, (int64_t)ratings->n_rows + 1, sizeof *offsets);
    copy_if_given(ratings->columns, items, n, sizeof *items);
    copy_if_given(ratings->values, values, n, sizeof *values);
    return tidy(build->urm, &build->settings);
}

recsys_status recsys_urm_from_csr(int32_t n_users, int32_t n_items, const int64_t *offsets, const int32_t *items,
                                  const float *values, const recsys_options *options, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    builder build = {0};
    RS_TRY(begin(&build, n_users, n_items, options, RS_DUPLICATES_ERROR));
    return rs_urm_finish(build.urm, take_rows(&build, offsets, items, values), out);
}

static recsys_status take_columns(builder *build, const int64_t *offsets, const int32_t *users, const float *values)
{
    rs_csr *ratings = &build->urm->ratings;
    RS_TRY(check_offsets(offsets, ratings->n_columns));
    RS_TRY(check_indices(users, offsets[ratings->n_columns], ratings->n_rows, "users"));
    RS_TRY(check_finite(values, NULL, offsets[ratings->n_columns]));
    const rs_csr by_item = {ratings->n_columns, ratings->n_rows, (int64_t *)offsets, (int32_t *)users, (float *)values};
    RS_TRY(rs_csr_transpose(&by_item, build->settings.run.threads, ratings));
    return tidy(build->urm, &build->settings);
}

recsys_status recsys_urm_from_csc(int32_t n_users, int32_t n_items, const int64_t *offsets, const int32_t *users,
                                  const float *values, const recsys_options *options, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    builder build = {0};
    RS_TRY(begin(&build, n_users, n_items, options, RS_DUPLICATES_ERROR));
    return rs_urm_finish(build.urm, take_columns(&build, offsets, users, values), out);
}

recsys_status recsys_urm_from_triplets(int32_t n_users, int32_t n_items, int64_t n_entries, const int32_t *users,
                                       const int32_t *items, const float *values, const double *times,
                                       const recsys_options *options, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    RS_TRY(check_indices(users, n_entries, n_users, "users"));
    RS_TRY(check_indices(items, n_entries, n_items, "items"));
    builder build = {0};
    RS_TRY(begin(&build, n_users, n_items, options, RS_DUPLICATES_AUTO));
    return end(&build, take_entries(&build.triplets, n_entries, users, items, values, times), out);
}

static recsys_status blame(recsys_status status, const char *name, int64_t k)
{
    return status == RECSYS_OK ? status : rs_fail(status, "%s[%" PRId64 "]: %s", name, k, recsys_last_error());
}

/* Numbers a column of ids in order of first appearance. Most are known already, and are found in bulk. */
static recsys_status number_ids(const char *const *strings, int64_t n, const char *name, rs_ids **ids, int32_t *indices)
{
    if (n > 0 && !strings)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%s is NULL", name);
    RS_TRY(rs_ids_new(ids));
    for (int64_t k = 0; k < n; k++) {
        if (k % ID_BATCH == 0)
            rs_ids_find_strings(*ids, rs_min(ID_BATCH, n - k), strings + k, indices + k);
        if (indices[k] < 0)
            RS_TRY(blame(rs_ids_add(*ids, rs_span_of(strings[k]), &indices[k]), name, k));
    }
    return RECSYS_OK;
}

recsys_status recsys_urm_from_ids(int64_t n_entries, const char *const *user_ids, const char *const *item_ids,
                                  const float *values, const double *times, const recsys_options *options,
                                  recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    builder build = {0};
    RS_TRY(begin(&build, 0, 0, options, RS_DUPLICATES_AUTO));
    recsys_status status = take_entries(&build.triplets, n_entries, NULL, NULL, values, times);
    if (status == RECSYS_OK)
        status = number_ids(user_ids, n_entries, "user_ids", &build.urm->user_ids, build.triplets.rows);
    if (status == RECSYS_OK)
        status = number_ids(item_ids, n_entries, "item_ids", &build.urm->item_ids, build.triplets.columns);
    return end(&build, status, out);
}

static recsys_status replace_ids(const char *const *strings, int32_t count, const char *name, rs_ids **ids)
{
    if (!strings)
        return RECSYS_OK;
    rs_ids_release(*ids);
    *ids = NULL;
    RS_TRY(rs_ids_new(ids));
    for (int32_t k = 0; k < count; k++)
        RS_TRY(blame(rs_ids_add_new(*ids, rs_span_of(strings[k])), name, k));
    return RECSYS_OK;
}

recsys_status recsys_urm_with_ids(const recsys_urm *urm, const char *const *user_ids, const char *const *item_ids,
                                  recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    recsys_urm *named = NULL;
    RS_TRY(rs_urm_select(urm, NULL, &named));
    recsys_status status = replace_ids(user_ids, urm->ratings.n_rows, "user_ids", &named->user_ids);
    if (status == RECSYS_OK)
        status = replace_ids(item_ids, urm->ratings.n_columns, "item_ids", &named->item_ids);
    return rs_urm_finish(named, status, out);
}
