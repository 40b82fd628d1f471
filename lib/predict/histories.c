#include "predict/histories.h"

#include "urm/events.h"

static recsys_status treat_values(rs_histories *histories, const rs_treatment *treatment)
{
    const recsys_urm *urm = histories->urm;
    const int64_t n_entries = rs_csr_n_entries(&urm->ratings);
    histories->values = urm->ratings.values;
    if (rs_treatment_changes(treatment, urm)) {
        RS_TRY(RS_ALLOC(histories->own_values, n_entries));
        for (int64_t k = 0; k < n_entries; k++)
            histories->own_values[k] = rs_treat_entry(treatment, urm, k);
        histories->values = histories->own_values;
    }
    int64_t n_likes = 0;
    for (int64_t k = 0; histories->values && k < n_entries; k++)
        n_likes += histories->values[k] > 0;
    histories->has_only_likes = !histories->values || n_likes == n_entries;
    return RECSYS_OK;
}

/* An entry fades as its latest event does. A stray date, after `present`, counts as the present. */
static void fade_user(const rs_histories *histories, const rs_timing *timing, double present, int32_t user,
                      rs_moment *scratch, int32_t *entries)
{
    const rs_events events = rs_urm_events(histories->urm);
    const int32_t n = rs_csr_row_length(&events.rows, user);
    for (int32_t k = 0, entry = -1; k < n; k++) {
        entry += rs_starts_entry(&events.rows, user, events.rows.offsets[user] + k);
        entries[k] = entry;
    }
    const rs_moment *moments = rs_order_events(&events, user, scratch);
    const double latest = n > 0 ? fmin(moments[n - 1].time, present) : -INFINITY;
    float *fades = histories->fades + histories->urm->ratings.offsets[user];
    for (int32_t k = 0; k < n; k++)
        fades[entries[moments[k].position]] = rs_fade(timing, n - 1 - k, fmax(latest - moments[k].time, 0));
    if (histories->latest)
        histories->latest[user] = latest;
}

static recsys_status fade_entries(rs_histories *histories, const rs_timing *timing)
{
    const recsys_urm *urm = histories->urm;
    double present = 0;
    if (timing->recency_half_life > 0 && urm->times) {
        RS_TRY(rs_urm_present(urm, timing->recency_half_life, &present));
        RS_TRY(RS_ALLOC(histories->latest, urm->ratings.n_rows));
    } else if (!(timing->recency > 0 && rs_urm_has_order(urm))) {
        return RECSYS_OK;
    }
    RS_TRY(RS_ALLOC(histories->fades, rs_csr_n_entries(&urm->ratings)));
    const rs_events events = rs_urm_events(urm);
    const int64_t longest = rs_longest_row(&events.rows);
    rs_moment *scratch = rs_alloc(2 * longest, sizeof *scratch);
    int32_t *entries = rs_alloc(longest, sizeof *entries);
    const recsys_status status = scratch && entries ? RECSYS_OK : RECSYS_ERROR_MEMORY;
    for (int32_t user = 0; status == RECSYS_OK && user < urm->ratings.n_rows; user++)
        fade_user(histories, timing, present, user, scratch, entries);
    rs_free(scratch);
    rs_free(entries);
    return status;
}

recsys_status rs_histories_prepare(rs_histories *histories, const recsys_urm *urm, rs_axis items,
                                   const rs_treatment *treatment, const rs_timing *timing)
{
    RS_TRY(rs_urm_align(urm, rs_urm_users(urm), items, &histories->urm));
    histories->n_skipped = rs_csr_n_entries(&urm->ratings) - rs_csr_n_entries(&histories->urm->ratings);
    RS_TRY(treat_values(histories, treatment));
    return fade_entries(histories, timing);
}

void rs_histories_free(rs_histories *histories)
{
    recsys_urm_free(histories->urm);
    rs_free(histories->own_values);
    rs_free(histories->fades);
    rs_free(histories->latest);
}
