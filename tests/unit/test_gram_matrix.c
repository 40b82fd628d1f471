/* The dense Gram matrix of coordinate descent, against products taken one by one. */
#include "elasticnet/gram/count.h"
#include "support/check.h"
#include "support/matrices.h"
#include "support/optimality.h"

enum { N_USERS = 1500, N_ITEMS = 900 };

/* Some 80 popular items and many rare ones, in no order, so that both ways of counting are used. */
static rs_csr skewed(value_kind kind)
{
    rs_csr ratings = random_csr(N_USERS, N_ITEMS, 0.1, kind, 4);
    for (int64_t user = 0, k = 0, n_kept = 0; user < N_USERS; user++) {
        for (; k < ratings.offsets[user + 1]; k++) {
            ratings.columns[n_kept] = ratings.columns[k];
            if (ratings.values)
                ratings.values[n_kept] = ratings.values[k];
            n_kept += ratings.columns[k] % 11 == 3 || k % 20 == 0;
        }
        ratings.offsets[user + 1] = n_kept;
    }
    return ratings;
}

static void check_row(const rs_design *design, int32_t index)
{
    const rs_gram_matrix *gram = &design->gram;
    const rs_csr *by_user = design->by_user;
    double products[N_ITEMS] = {0};
    for (int32_t user = 0; user < N_USERS; user++) {
        const double rating = cell_of(by_user, user, gram->items[index]);
        for (int64_t k = by_user->offsets[user]; rating != 0 && k < by_user->offsets[user + 1]; k++)
            products[by_user->columns[k]] += rating * rs_csr_value(by_user, k);
    }
    assert_int_equal(gram->index_of[gram->items[index]], index);
    const double slack = design->columns.form.kind == RS_REALS ? 1e-5 * (1 + products[gram->items[index]]) : 0;
    for (int32_t other = 0; other < gram->stride; other++)
        assert_near(rs_gram_cell(gram->is_narrow, rs_gram_row(gram, index), other),
                    other < gram->size ? products[gram->items[other]] : 0, slack);
}

static void check_cells(const rs_csr *ratings, rs_value_form form, int32_t size, int32_t simd)
{
    const rs_run run = run_with(2, simd);
    rs_watch watch = {&run};
    rs_design design = {0};
    assert_ok(rs_design_build(&(rs_elasticnet_problem){ratings}, form, &watch, &design));
    assert_ok(rs_gram_matrix_lay_out(rs_design_ratings(&design), size, &design.gram));
    assert_ok(rs_gram_count(&design, &watch));
    for (int32_t index = 0; index < size; index++)
        check_row(&design, index);
    rs_design_free(&design);
}

TEST(every_cell_is_the_product_of_its_two_columns)
{
    static const rs_value_form forms[] = {
        [VALUES_ONES] = {RS_ONES, 1, 1}, [VALUES_STARS] = {RS_COUNTS, 0.5F, 10}, [VALUES_SIGNED] = {RS_REALS, 1, 1}};
    for (value_kind kind = VALUES_ONES; kind <= VALUES_SIGNED; kind++) {
        rs_csr ratings = skewed(kind);
        for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++)
            check_cells(&ratings, forms[kind], N_ITEMS, simd);
        check_cells(&ratings, forms[kind], 45, RS_SIMD_AUTO);
        check_cells(&ratings, forms[kind], 451, RS_SIMD_AUTO);
        rs_csr_free(&ratings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_cell_is_the_product_of_its_two_columns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
