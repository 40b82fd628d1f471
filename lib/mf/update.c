/* Solving again for the rows that new events touch. Each pass is an exact step of ALS on those rows alone. */
#include "mf/settings.h"

#include "als/exact.h"
#include "als/moments.h"
#include "kernels/dense.h"
#include "mf/features.h"
#include "mf/item_weights.h"

#include <string.h>

/* Adds `sign` times the listed rows' share to the Gram matrix, if there is one. */
static recsys_status adjust_gram(const rs_loss *loss, rs_factors *factors, rs_index_list rows, float sign,
                                 const rs_run *run)
{
    if (!factors->gram)
        return RECSYS_OK;
    const int32_t k = factors->n_factors;
    rs_factors part;
    RS_TRY(rs_factors_alloc(loss, rows.count, k, 1, &part));
    for (int32_t i = 0; i < rows.count; i++)
        memcpy(rs_factors_row(&part, i), rs_factors_row(factors, rows.indices[i]), (size_t)k * sizeof(float));
    const recsys_status status = rs_find_gram(&part, run);
    if (status == RECSYS_OK)
        rs_dense_kernels_for(run->simd)->add_scaled(k * k, sign, part.gram, factors->gram);
    rs_factors_free(&part);
    return status;
}

static recsys_status solve_again(const rs_loss *loss, const rs_factors *fixed, const rs_csr *ratings,
                                 rs_index_list rows, const float *centres, const rs_run *run, rs_factors *solved)
{
    RS_TRY(adjust_gram(loss, solved, rows, -1, run));
    RS_TRY(rs_exact_solve_rows(loss, fixed, ratings, rows.count, rows.indices, centres, run, solved));
    return adjust_gram(loss, solved, rows, 1, run);
}

/* The entries that `wanted` marks the columns of. */
static recsys_status select_columns(const rs_csr *matrix, const bool *wanted, rs_csr *out)
{
    int64_t count = 0;
    for (int64_t k = 0; k < rs_csr_n_entries(matrix); k++)
        count += wanted[matrix->columns[k]];
    RS_TRY(rs_csr_alloc(matrix->n_rows, matrix->n_columns, count, matrix->values, out));
    count = 0;
    for (int32_t row = 0; row < matrix->n_rows; row++) {
        for (int64_t k = matrix->offsets[row]; k < matrix->offsets[row + 1]; k++) {
            if (!wanted[matrix->columns[k]])
                continue;
            if (matrix->values)
                out->values[count] = matrix->values[k];
            out->columns[count++] = matrix->columns[k];
        }
        out->offsets[row + 1] = count;
    }
    return RECSYS_OK;
}

/* The transpose, with all but the listed columns left empty. */
static recsys_status transpose_some(const rs_csr *matrix, rs_index_list columns, int32_t threads, rs_csr *out)
{
    bool *wanted = NULL;
    RS_TRY(RS_CALLOC(wanted, matrix->n_columns));
    for (int32_t i = 0; i < columns.count; i++)
        wanted[columns.indices[i]] = true;
    rs_csr selected = {0};
    recsys_status status = select_columns(matrix, wanted, &selected);
    if (status == RECSYS_OK)
        status = rs_csr_transpose(&selected, threads, out);
    rs_csr_free(&selected);
    rs_free(wanted);
    return status;
}

static recsys_status solve_items(const rs_csr *by_item, rs_index_list items, const rs_run *run, recsys_mf *made)
{
    const int64_t width = rs_mf_row_width(made);
    float *centres = NULL;
    if (made->map.rows)
        RS_TRY(RS_ALLOC(centres, items.count * width));
    for (int32_t i = 0; centres && i < items.count; i++) {
        const int32_t item = items.indices[i];
        rs_mf_find_centre(made, item, centres + i * width);
        if (made->map.is_cold[item]) /* it has no share in the Gram matrix to take out */
            memset(rs_factors_row(&made->items, item), 0, (size_t)made->items.n_factors * sizeof(float));
        made->map.is_cold[item] = rs_csr_row_length(by_item, item) == 0;
    }
    const recsys_status status = solve_again(&made->loss, &made->users, by_item, items, centres, run, &made->items);
    rs_free(centres);
    return status == RECSYS_OK ? rs_mf_place_cold_items(made) : status;
}

/* New users come first so that new items have something to go by, and last so that they hear of those items. */
static recsys_status solve_changed(const rs_csr *by_user, const rs_csr *by_item, const rs_changes *changes,
                                   const rs_run *run, recsys_mf *made)
{
    RS_TRY(solve_again(&made->loss, &made->items, by_user, changes->users, NULL, run, &made->users));
    RS_TRY(solve_items(by_item, changes->items, run, made));
    return solve_again(&made->loss, &made->items, by_user, changes->users, NULL, run, &made->users);
}

static recsys_status update(const recsys_mf *model, const recsys_urm *after, const rs_changes *changes,
                            const rs_run *run, recsys_mf *made)
{
    RS_TRY(rs_factors_extend(&model->loss, &model->users, after->ratings.n_rows, &made->users));
    RS_TRY(rs_factors_extend(&model->loss, &model->items, after->ratings.n_columns, &made->items));
    RS_TRY(rs_weigh_items(&made->loss, &after->ratings, &made->items.weights));
    RS_TRY(rs_mf_inherit_map(made, model));
    rs_csr by_item;
    RS_TRY(transpose_some(&after->ratings, changes->items, run->threads, &by_item));
    const recsys_status status = solve_changed(&after->ratings, &by_item, changes, run, made);
    rs_csr_free(&by_item);
    return status;
}

recsys_status rs_mf_update(const rs_algorithm *algorithm, const rs_update *given, recsys_model *made)
{
    (void)algorithm;
    const recsys_mf *model = recsys_model_as_mf(given->model);
    RS_TRY(rs_check_model_axis(rs_mf_users(model), rs_urm_users(given->before), "users"));
    rs_mf_inherit((recsys_mf *)made, model, given->after);
    RS_TRY(rs_model_describe(made, given->after, &model->base.settings, model->base.options));
    recsys_urm *treated = NULL;
    RS_TRY(rs_urm_treat(given->after, &made->settings.treatment, &treated));
    const recsys_status status = update(model, treated, &given->changes, &given->run, (recsys_mf *)made);
    recsys_urm_free(treated);
    return status;
}
