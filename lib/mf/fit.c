#include "mf/memory.h"

#include "mf/features.h"
#include "mf/item_weights.h"

static recsys_status adopt_rows(rs_side *side, rs_axis axis, const rs_factors *from, rs_axis from_axis,
                                const char *what, float noise)
{
    int32_t *map = NULL;
    RS_TRY(rs_axis_match_or_new(axis, from_axis, what, &map));
    rs_side_adopt(side, from, map, noise);
    rs_free(map);
    return RECSYS_OK;
}

/* A factor that the penalty has driven to 0 would stay there, so a different objective starts with a little noise. */
static recsys_status start_warm(rs_factorisation *fit, const rs_loss *now, const recsys_urm *ratings,
                                const recsys_mf *start)
{
    const rs_loss *was = &start->loss;
    const bool is_same = was->is_implicit == now->is_implicit && was->has_biases == now->has_biases &&
                         was->alpha == now->alpha && was->l2 == now->l2 && was->l2_exponent == now->l2_exponent &&
                         was->bias_l2 == now->bias_l2 && was->item_exponent == now->item_exponent &&
                         start->items.n_factors == fit->items.factors.n_factors;
    const float noise = is_same ? 0 : 0.1F;
    fit->is_random = false;
    RS_TRY(adopt_rows(&fit->users, rs_urm_users(ratings), &start->users, rs_mf_users(start), "users", noise));
    return adopt_rows(&fit->items, rs_urm_items(ratings), &start->items, rs_mf_items(start), "items", noise);
}

/* What a fit holds. */
typedef struct {
    rs_mf_settings settings;
    recsys_urm *treated;
    float *item_weights, *weighted_values; /* NULL without an item_exponent */
    rs_csr ratings;                        /* a view of the treated ones, with those values */
    rs_convergence convergence;
    rs_factorisation fit;
} fitting;

static recsys_status claim_memory(fitting *self)
{
    rs_csr_size size = rs_csr_size_of(&self->treated->ratings);
    const bool is_weighted = self->settings.loss.item_exponent > 0;
    size.has_values |= is_weighted;
    const double copies =
        rs_csr_transpose_bytes(size, self->settings.run.threads) + is_weighted * 4.0 * (double)size.n_entries;
    return rs_mf_claim_memory(size, copies, &self->settings);
}

static recsys_status weigh_ratings(fitting *self, rs_loss *loss)
{
    rs_csr *ratings = &self->ratings;
    *ratings = self->treated->ratings;
    RS_TRY(rs_weigh_items(loss, ratings, &self->item_weights));
    if (!self->item_weights)
        return RECSYS_OK;
    RS_TRY(RS_ALLOC(self->weighted_values, rs_csr_n_entries(ratings)));
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        self->weighted_values[k] = rs_csr_value(ratings, k) * self->item_weights[ratings->columns[k]];
    ratings->values = self->weighted_values;
    return RECSYS_OK;
}

static recsys_status run_fit(fitting *self, const recsys_urm *ratings, const recsys_options *options, recsys_mf *model)
{
    rs_mf_settings *settings = &self->settings;
    rs_factorisation *fit = &self->fit;
    rs_rating_summary summary;
    RS_TRY(rs_summarise_ratings(&self->treated->ratings, &summary));
    RS_TRY(rs_mf_settle(options, &summary, settings));
    RS_TRY(claim_memory(self));
    RS_TRY(rs_mf_record(settings, ratings, &summary, model));
    RS_TRY(weigh_ratings(self, &model->loss));

    rs_mf_begin_fit(settings, &summary, &self->convergence, fit);
    if (settings->features.n_columns > 0)
        RS_TRY(rs_mf_weigh_features(model, settings->run.threads, &fit->by_feature));
    RS_TRY(rs_factorisation_start(fit, &self->ratings, settings->factors));
    if (settings->warm_start)
        RS_TRY(start_warm(fit, &settings->loss, self->treated, settings->warm_start));
    RS_TRY(settings->algorithm->solve(settings, fit));

    model->loss.mean = fit->loss.mean;
    model->users = rs_side_finish(&fit->users);
    model->items = rs_side_finish(&fit->items);
    model->items.weights = self->item_weights;
    self->item_weights = NULL;
    model->base.report = self->convergence.report;
    return fit->feature_map ? rs_mf_take_map(fit, model) : RECSYS_OK;
}

recsys_status rs_mf_fit(const rs_algorithm *algorithm, const recsys_urm *ratings, const recsys_options *options,
                        recsys_model *base)
{
    fitting self = {0};
    recsys_status status = rs_mf_read_settings(algorithm, options, ratings, &self.settings, &self.treated);
    if (status == RECSYS_OK)
        status = run_fit(&self, ratings, options, (recsys_mf *)base);
    rs_factorisation_free(&self.fit);
    rs_csr_free(&self.fit.by_feature);
    rs_free(self.item_weights);
    rs_free(self.weighted_values);
    recsys_urm_free(self.treated);
    return status;
}
