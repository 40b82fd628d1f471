/* Either half of a model alone. */
#include "mf/settings.h"

#include "als/exact.h"
#include "als/moments.h"
#include "mf/features.h"
#include "mf/item_weights.h"
#include "urm/fingerprint.h"

/* `ratings` has a row for each row to solve for. */
static recsys_status solve_side(const rs_loss *loss, const rs_factors *fixed, const rs_factors *replaced,
                                const rs_csr *ratings, const rs_run *run, rs_factors *kept, rs_factors *solved)
{
    RS_TRY(rs_factors_extend(loss, fixed, fixed->n_rows, kept));
    RS_TRY(rs_factors_alloc(loss, ratings->n_rows, fixed->n_factors, 1, solved));
    RS_TRY(rs_factors_take_prior(replaced, solved));
    RS_TRY(rs_exact_solve_rows(loss, fixed, ratings, ratings->n_rows, NULL, NULL, run, solved));
    return rs_find_gram(solved, run);
}

/* A few new users say less of what is popular than the ratings that the model came from, if it came from any. */
static recsys_status solve_users(const recsys_mf *model, const recsys_urm *aligned, const rs_csr *treated,
                                 const rs_run *run, recsys_mf *made)
{
    if (rs_model_has_popularity(&model->base))
        RS_TRY(rs_model_describe_as(&made->base, &model->base));
    else
        RS_TRY(rs_model_describe(&made->base, aligned, &model->base.settings, model->base.options));
    RS_TRY(rs_mf_inherit_map(made, model));
    made->base.fingerprint = (int64_t)rs_fingerprint_csr(0, &aligned->ratings);
    return solve_side(&model->loss, &model->items, &model->users, treated, run, &made->items, &made->users);
}

static recsys_status solve_items(const recsys_mf *model, const recsys_urm *aligned, const rs_csr *treated,
                                 const rs_run *run, recsys_mf *made)
{
    rs_csr by_item;
    if (!made->user_ids)
        made->user_ids = rs_ids_retain(model->user_ids);
    RS_TRY(rs_model_describe(&made->base, aligned, &model->base.settings, model->base.options));
    RS_TRY(rs_csr_transpose(treated, run->threads, &by_item));
    const recsys_status status =
        solve_side(&model->loss, &model->users, &model->items, &by_item, run, &made->users, &made->items);
    rs_csr_free(&by_item);
    return status == RECSYS_OK ? rs_weigh_items(&made->loss, treated, &made->items.weights) : status;
}

static recsys_status solve(const recsys_mf *model, const recsys_urm *ratings, const recsys_options *options,
                           bool for_users, recsys_mf **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(model);
    RS_REQUIRE(ratings);
    RS_REQUIRE(out);
    rs_run run;
    RS_TRY(rs_mf_solve_settings(options, &run));
    recsys_urm *aligned = NULL, *treated = NULL;
    RS_TRY(rs_urm_align(ratings, for_users ? rs_urm_users(ratings) : rs_mf_users(model),
                        for_users ? rs_mf_items(model) : rs_urm_items(ratings), &aligned));
    recsys_mf *made = NULL;
    recsys_status status = rs_urm_treat(aligned, &model->base.settings.treatment, &treated);
    if (status == RECSYS_OK)
        status = rs_model_new(&rs_mf_kind, &made);
    if (status == RECSYS_OK) {
        rs_mf_inherit(made, model, aligned);
        status = (for_users ? solve_users : solve_items)(model, aligned, &treated->ratings, &run, made);
    }
    recsys_urm_free(treated);
    recsys_urm_free(aligned);
    return rs_model_finish(made, status, out);
}

recsys_status recsys_mf_solve_users(const recsys_mf *model, const recsys_urm *ratings, const recsys_options *options,
                                    recsys_mf **out)
{
    return solve(model, ratings, options, true, out);
}

recsys_status recsys_mf_solve_items(const recsys_mf *model, const recsys_urm *ratings, const recsys_options *options,
                                    recsys_mf **out)
{
    return solve(model, ratings, options, false, out);
}
