/* Choosing a URM's entries: by value, by time, by user, or by how many their user and item have. */
#include "core/text.h"
#include "urm/events.h"

#include <math.h>

/* An entry that reaches the threshold keeps the events that helped it there: not a return, nor an earlier low rating.
 */
static void mark_reaching(const recsys_urm *urm, float threshold, uint8_t *keep)
{
    const rs_csr rows = rs_urm_events(urm).rows;
    const bool adds_up = urm->duplicates == RS_DUPLICATES_SUM;
    int64_t entry = -1;
    for (int32_t user = 0; user < rows.n_rows; user++)
        for (int64_t k = rows.offsets[user]; k < rows.offsets[user + 1]; k++) {
            entry += rs_starts_entry(&rows, user, k);
            const float value = rs_csr_value(&rows, k);
            keep[k] =
                (rs_csr_value(&urm->ratings, entry) >= threshold) & (value >= threshold || (adds_up && value > 0));
        }
}

recsys_status recsys_urm_binarize(const recsys_urm *urm, float threshold, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    if (isnan(threshold))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "threshold is NaN");
    uint8_t *keep = NULL;
    RS_TRY(RS_ALLOC(keep, recsys_urm_n_events(urm)));
    mark_reaching(urm, threshold, keep);

    recsys_urm pattern = {.ratings = urm->ratings,
                          .times = urm->times,
                          .events = urm->events,
                          .duplicates = RS_DUPLICATES_LAST,
                          .is_sequence = urm->is_sequence,
                          .user_ids = urm->user_ids,
                          .item_ids = urm->item_ids};
    pattern.ratings.values = pattern.events.rows.values = NULL;
    const recsys_status status = rs_urm_select_events(&pattern, keep, out);
    rs_free(keep);
    return status;
}

recsys_status recsys_urm_keep_period(const recsys_urm *urm, double start, double end, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    if (!(start <= end))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "start is %.15g and end is %.15g, which is no period", start, end);
    RS_TRY(rs_urm_require_times(urm, "recsys_urm_keep_period"));
    const double *times = rs_urm_events(urm).times;
    const int64_t n_events = recsys_urm_n_events(urm);
    uint8_t *keep = NULL;
    RS_TRY(RS_ALLOC(keep, n_events));
    for (int64_t k = 0; k < n_events; k++)
        keep[k] = times[k] >= start && times[k] < end;
    const recsys_status status = rs_urm_select_events(urm, keep, out);
    rs_free(keep);
    return status;
}

/* `places` marks those to remove with -1, and then gives the others' new indices. */
static recsys_status remove_marked(const recsys_urm *urm, int32_t *places, rs_ids **ids, recsys_urm **out)
{
    int32_t n_kept = 0;
    if (urm->user_ids)
        RS_TRY(rs_ids_new(ids));
    for (int32_t user = 0; user < urm->ratings.n_rows; user++) {
        if (places[user] < 0)
            continue;
        places[user] = *ids ? n_kept++ : user;
        if (*ids)
            RS_TRY(rs_ids_add_new(*ids, rs_span_of(rs_ids_name(urm->user_ids, user))));
    }
    return rs_urm_renumber(urm, (rs_axis){*ids ? n_kept : urm->ratings.n_rows, *ids}, places, rs_urm_items(urm), NULL,
                           out);
}

recsys_status recsys_urm_remove_users(const recsys_urm *urm, int32_t n, const int32_t *users, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    RS_TRY(rs_axis_check(rs_urm_users(urm), "users", n, users));
    int32_t *places = NULL;
    RS_TRY(RS_CALLOC(places, urm->ratings.n_rows));
    for (int32_t k = 0; k < n; k++)
        if (users[k] >= 0)
            places[users[k]] = -1;
    rs_ids *ids = NULL;
    const recsys_status status = remove_marked(urm, places, &ids, out);
    rs_ids_release(ids);
    rs_free(places);
    return status;
}

/* The users, or the items, while the k-core is peeled. */
typedef struct {
    const rs_csr *rows; /* each one's entries */
    int32_t minimum;
    int32_t *degrees; /* the entries that each still has; in the end, its new index or -1 */
    int32_t *dropped; /* a stack of those whose neighbours have not yet been told */
    int32_t n_dropped;
    int32_t n_kept;
    rs_ids *ids; /* of those kept */
} side;

static recsys_status start_side(side *own)
{
    RS_TRY(RS_ALLOC(own->degrees, own->rows->n_rows));
    RS_TRY(RS_ALLOC(own->dropped, own->rows->n_rows));
    for (int32_t k = 0; k < own->rows->n_rows; k++) {
        own->degrees[k] = rs_csr_row_length(own->rows, k);
        if (own->degrees[k] < own->minimum)
            own->dropped[own->n_dropped++] = k;
    }
    return RECSYS_OK;
}

/* A degree passes the minimum once, so each is dropped once, and all the peeling is O(entries). */
static void peel(side *own, side *other)
{
    const rs_csr *rows = own->rows;
    while (own->n_dropped > 0) {
        const int32_t row = own->dropped[--own->n_dropped];
        for (int64_t k = rows->offsets[row]; k < rows->offsets[row + 1]; k++)
            if (other->degrees[rows->columns[k]]-- == other->minimum)
                other->dropped[other->n_dropped++] = rows->columns[k];
    }
}

static recsys_status renumber(side *own, const rs_ids *old_ids)
{
    RS_TRY(rs_ids_new(&own->ids));
    for (int32_t k = 0; k < own->rows->n_rows; k++) {
        own->degrees[k] = own->degrees[k] >= own->minimum ? own->n_kept++ : -1;
        if (own->degrees[k] < 0)
            continue;
        char index[RS_NUMBER_SIZE];
        if (!old_ids)
            rs_format(index, sizeof index, "%d", k);
        RS_TRY(rs_ids_add_new(own->ids, rs_span_of(old_ids ? rs_ids_name(old_ids, k) : index)));
    }
    return RECSYS_OK;
}

static recsys_status find_core(const recsys_urm *urm, side *users, side *items, recsys_urm **out)
{
    RS_TRY(start_side(users));
    RS_TRY(start_side(items));
    do {
        peel(users, items);
        peel(items, users);
    } while (users->n_dropped > 0);
    RS_TRY(renumber(users, urm->user_ids));
    RS_TRY(renumber(items, urm->item_ids));
    if (users->n_kept == 0 || items->n_kept == 0)
        return rs_fail(RECSYS_ERROR_DATA, "nothing is left once each user needs %d entries and each item %d",
                       users->minimum, items->minimum);
    return rs_urm_renumber(urm, (rs_axis){users->n_kept, users->ids}, users->degrees,
                           (rs_axis){items->n_kept, items->ids}, items->degrees, out);
}

static void free_side(side *own)
{
    rs_free(own->degrees);
    rs_free(own->dropped);
    rs_ids_release(own->ids);
}

recsys_status recsys_urm_keep_core(const recsys_urm *urm, int32_t min_per_user, int32_t min_per_item, recsys_urm **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(out);
    if (min_per_user < 0 || min_per_item < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "min_per_user is %d and min_per_item is %d; neither may be negative",
                       min_per_user, min_per_item);
    rs_csr pattern = urm->ratings;
    pattern.values = NULL;
    rs_csr by_item = {0};
    RS_TRY(rs_csr_transpose(&pattern, 1, &by_item));
    side users = {&pattern, min_per_user};
    side items = {&by_item, min_per_item};
    const recsys_status status = find_core(urm, &users, &items, out);
    free_side(&users);
    free_side(&items);
    rs_csr_free(&by_item);
    return status;
}
