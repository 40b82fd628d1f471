#include "mf/memory.h"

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
static recsys_status start_warm(rs_factorisation *fit, const recsys_urm *ratings, const recsys_mf *start)
{
    const rs_loss *was = &start->loss, *now = &fit->loss;
    const bool is_same = was->is_implicit == now->is_implicit && was->has_biases == now->has_biases &&
                         was->alpha == now->alpha && was->l2 == now->l2 && was->l2_exponent == now->l2_exponent &&
                         was->bias_l2 == now->bias_l2 && start->items.n_factors == fit->items.factors.n_factors;
    const float noise = is_same ? 0 : 0.1F;
    fit->is_random = false;
    RS_TRY(adopt_rows(&fit->users, rs_urm_users(ratings), &start->users, rs_mf_users(start), "users", noise));
    return adopt_rows(&fit->items, rs_urm_items(ratings), &start->items, rs_mf_items(start), "items", noise);
}

static recsys_status solve(const recsys_urm *ratings, const rs_mf_settings *settings, rs_factorisation *fit)
{
    RS_TRY(rs_factorisation_start(fit, &ratings->ratings, settings->factors));
    if (settings->warm_start)
        RS_TRY(start_warm(fit, ratings, settings->warm_start));
    return settings->algorithm->solve(settings, fit);
}

static recsys_status fit_treated(const recsys_urm *ratings, const recsys_urm *treated, const recsys_options *options,
                                 rs_mf_settings settings, recsys_mf *model)
{
    rs_rating_summary summary;
    RS_TRY(rs_summarise_ratings(&treated->ratings, &summary));
    RS_TRY(rs_mf_settle(options, &summary, &settings));
    const rs_csr_size size = rs_csr_size_of(&treated->ratings);
    RS_TRY(
        rs_mf_claim_memory(size.n_rows, size.n_columns, rs_csr_transpose_bytes(size, settings.run.threads), &settings));
    RS_TRY(rs_mf_record(&settings, ratings, &summary, model));

    rs_convergence convergence;
    rs_factorisation fit;
    rs_mf_begin_fit(&settings, &summary, &convergence, &fit);
    const recsys_status status = solve(treated, &settings, &fit);
    if (status == RECSYS_OK) {
        model->users = rs_side_finish(&fit.users);
        model->items = rs_side_finish(&fit.items);
        model->base.report = convergence.report;
    }
    rs_factorisation_free(&fit);
    return status;
}

recsys_status rs_mf_fit(const rs_algorithm *algorithm, const recsys_urm *ratings, const recsys_options *options,
                        recsys_model *base)
{
    rs_mf_settings settings;
    recsys_urm *treated = NULL;
    RS_TRY(rs_mf_read_settings(algorithm, options, ratings, &settings, &treated));
    const recsys_status status = fit_treated(ratings, treated, options, settings, (recsys_mf *)base);
    recsys_urm_free(treated);
    return status;
}
