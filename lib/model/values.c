/* Which treatment of values a fit gets. */
#include "model/algorithm.h"

bool rs_is_given(const recsys_options *options, const char *name)
{
    const char *text = recsys_options_get(options, name);
    return text && rs_find_word("auto", text) != 0;
}

bool rs_is_textbook(const recsys_options *options)
{
    if (rs_is_given(options, "textbook"))
        return rs_find_word("true", recsys_options_get(options, "textbook")) == 0;
    return rs_is_given(options, "l1") || rs_is_given(options, "l2") || rs_is_given(options, "alpha");
}

static bool stays_raw(const recsys_options *options)
{
    return rs_is_textbook(options) && !rs_options_find(options, "values") && !rs_is_given(options, "value_scale") &&
           !rs_is_given(options, "value_cap");
}

/* Squared error lets one such rating move every prediction. */
static recsys_status refuse_outliers(const recsys_urm *urm)
{
    rs_treatment scale = {RS_VALUES_AUTO, NAN, NAN};
    RS_TRY(rs_treatment_settle(&scale, urm));
    const rs_csr *ratings = &urm->ratings;
    for (int32_t user = 0; scale.values == RS_VALUES_CAPPED && !urm->is_weighted && user < ratings->n_rows; user++)
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++)
            if (fabsf(rs_csr_value(ratings, k)) > scale.value_cap) {
                const rs_entry_label label = rs_urm_label(urm, user, ratings->columns[k]);
                return rs_fail(RECSYS_ERROR_DATA,
                               "user %s has the rating %g for item %s, but the scale of the others ends at %g: "
                               "remove it, or give values=raw to fit it as it is",
                               label.user, rs_csr_value(ratings, k), label.item, scale.value_cap);
            }
    return RECSYS_OK;
}

static double bytes_of(rs_events events)
{
    const double each = (events.times ? sizeof *events.times : 0) + (events.places ? sizeof *events.places : 0);
    return events.rows.offsets
               ? rs_csr_bytes(rs_csr_size_of(&events.rows)) + each * (double)rs_csr_n_entries(&events.rows)
               : 0;
}

recsys_status rs_treat_for_fit(const recsys_urm *ratings, const recsys_options *options, bool predicts_ratings,
                               rs_treatment *treatment, rs_run *run, recsys_urm **out)
{
    if (stays_raw(options))
        treatment->values = RS_VALUES_RAW;
    if (predicts_ratings && treatment->values == RS_VALUES_AUTO) {
        RS_TRY(refuse_outliers(ratings));
        treatment->values = RS_VALUES_RAW;
    }
    if (predicts_ratings && treatment->values != RS_VALUES_RAW)
        return rs_options_refuse(options, "values", "a model of ratings, unless it is raw");
    RS_TRY(rs_treatment_settle(treatment, ratings));
    RS_TRY(rs_urm_treat(ratings, treatment, out));
    if (*out != ratings)
        run->memory_held +=
            bytes_of((rs_events){(*out)->ratings, (*out)->times, (*out)->events.places}) + bytes_of((*out)->events);
    return RECSYS_OK;
}

recsys_status rs_keep_treatment(const rs_algorithm *algorithm, recsys_options *options)
{
    if (!rs_is_textbook(options) && rs_option_named(algorithm->table(), "textbook"))
        return recsys_options_set(options, "textbook", "false");
    if (rs_is_textbook(options) || rs_options_find(options, "values") || !rs_option_named(algorithm->table(), "values"))
        return RECSYS_OK;
    return recsys_options_set(options, "values", "auto");
}
