/* Solving for one user or item that the caller describes. */
#include "mf/mf.h"

#include "als/exact.h"
#include "sparse/assemble.h"

#include <math.h>

/* The caller's entries as a matrix of one sorted row, treated as the model's were, and without those at -1. `name` is
 * what the indices are. */
static recsys_status read_entries(const rs_treatment *treatment, rs_entries given, int32_t n_known, const char *name,
                                  rs_csr *row)
{
    if (given.count < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_ratings is %d: it cannot be negative", given.count);
    if (given.count > 0 && !given.indices)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%ss is NULL", name);
    RS_TRY(rs_csr_alloc(1, n_known, given.count, true, row));
    for (int32_t i = 0; i < given.count; i++) {
        const int32_t index = given.indices[i];
        const float value = given.values ? given.values[i] : 1;
        if (index < -1 || index >= n_known)
            return rs_fail(RECSYS_ERROR_ARGUMENT, "%ss[%d] is %d, but the model has %d %ss", name, i, index, n_known,
                           name);
        if (!isfinite(value))
            return rs_fail(RECSYS_ERROR_DATA, "values[%d] is %g: it must be finite", i, value);
        row->columns[row->offsets[1]] = index;
        row->values[row->offsets[1]] = rs_treat(treatment, value);
        row->offsets[1] += index >= 0 && (value != 0 || treatment->values == RS_VALUES_RAW);
    }
    RS_TRY(rs_sort_rows(row, NULL, 1));
    rs_cell repeat;
    if (!rs_merge_repeats(row, NULL, RS_KEEP_NONE, &repeat))
        return rs_fail(RECSYS_ERROR_DATA, "%s %d is given more than once", name, repeat.column);
    return RECSYS_OK;
}

static recsys_status fold_in(const recsys_mf *model, const rs_factors *fixed, const char *name, rs_entries given,
                             float *factors, float *bias)
{
    RS_REQUIRE(factors);
    rs_csr row = {0};
    rs_exact_solver *solver = NULL;
    recsys_status status = read_entries(&model->base.settings.treatment, given, fixed->n_rows, name, &row);
    if (status == RECSYS_OK)
        status = rs_exact_new(&model->loss, fixed, rs_best_simd(), &solver);
    if (status == RECSYS_OK)
        status = rs_exact_solve(solver, rs_row_entries(&row, 0), factors, bias);
    rs_exact_free(solver);
    rs_csr_free(&row);
    return status;
}

recsys_status recsys_mf_fold_in_user(const recsys_mf *model, int32_t n_ratings, const int32_t *items,
                                     const float *values, float *factors, float *bias)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(model);
    return fold_in(model, &model->items, "item", (rs_entries){n_ratings, items, values}, factors, bias);
}

recsys_status recsys_mf_fold_in_item(const recsys_mf *model, int32_t n_ratings, const int32_t *users,
                                     const float *values, float *factors, float *bias)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(model);
    return fold_in(model, &model->users, "user", (rs_entries){n_ratings, users, values}, factors, bias);
}
