/* Solving with one side fixed: models from the caller's factors, whole halves, fold-ins and updates. */
#include "als/exact.h"
#include "support/check.h"
#include "support/factor_models.h"
#include "support/item_models.h"
#include "support/matrices.h"
#include "support/saved.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum { N_USERS = 30, N_ITEMS = 300, N_FACTORS = 21 };
static const double margin = 2e-4;
static const char *const losses[] = {"feedback=explicit l2=0.3", "feedback=explicit biases=false", "feedback=implicit",
                                     "feedback=implicit alpha=0 l2=1 l2_exponent=0"};

/* Rows from a few entries to more than are gathered at a time. */
static recsys_urm *uneven_urm(void)
{
    static float cells[N_USERS][N_ITEMS];
    for (int32_t user = 1; user < N_USERS; user++)
        for (int32_t item = user % 7; item < N_ITEMS - 1; item += user + user * user / 10)
            cells[user][item] = (float)((user * 7 + item * item) % 11) - 2.5F;
    return urm_taking(csr_from_dense(N_USERS, N_ITEMS, cells[0]));
}

static rs_csr transposed(const recsys_urm *urm)
{
    rs_csr by_item;
    assert_ok(rs_csr_transpose(&urm->ratings, 1, &by_item));
    return by_item;
}

static void assert_same_values(const rs_factors *a, const rs_factors *b, int32_t first, int32_t end)
{
    assert_memory_equal(rs_factors_row(a, first), rs_factors_row(b, first),
                        (size_t)((end - first) * a->stride) * sizeof(float));
}

TEST(either_half_is_solved_exactly_against_the_callers_features)
{
    static float features[N_ITEMS * N_FACTORS];
    for (int32_t i = 0; i < RS_COUNT(features); i++)
        features[i] = (float)sin((double)i * i) / 2;
    recsys_urm *urm = uneven_urm();
    rs_csr by_item = transposed(urm);
    for (int32_t loss = 0; loss < RS_COUNT(losses); loss++) {
        recsys_mf *given = NULL, *with_users = NULL, *with_items = NULL;
        assert_ok(recsys_mf_from_factors(0, N_ITEMS, N_FACTORS, NULL, features, NULL, NULL, loss == 0 ? features : NULL,
                                         NULL, with("%s", losses[loss]), &given));
        assert_ok(recsys_mf_solve_users(given, urm, NULL, &with_users));
        assert_memory_equal(with_users->items.values, features, sizeof features);
        assert_true(with_users->base.popularity[1] > 0);
        for (int32_t user = 0; user < N_USERS; user++)
            assert_row_is_exact(&given->loss, &given->items, &urm->ratings, &with_users->users, user, margin);

        assert_ok(recsys_mf_solve_items(with_users, urm, NULL, &with_items));
        assert_same_values(&with_items->users, &with_users->users, 0, N_USERS);
        for (int32_t item = 0; item < N_ITEMS; item++)
            assert_row_is_exact(&given->loss, &with_users->users, &by_item, &with_items->items, item, margin);
        recsys_mf_free(given), recsys_mf_free(with_users), recsys_mf_free(with_items);
    }
    rs_csr_free(&by_item);
    recsys_urm_free(urm);
}

TEST(a_half_matches_the_fixed_side_by_id)
{
    recsys_urm *urm = sample_urm(20, 15, 0.3, false, 1), *fresh = NULL;
    recsys_mf *model = fit_factors(urm, with("factors=4")), *users = NULL, *items = NULL;
    assert_ok(recsys_urm_from_ids(3, (const char *[]){"user2", "user2", "stranger"},
                                  (const char *[]){"novelty", "item5", "novelty"}, NULL, NULL, NULL, &fresh));
    assert_ok(recsys_mf_solve_users(model, fresh, NULL, &users));
    assert_ok(recsys_mf_solve_items(model, fresh, NULL, &items));
    assert_string_equal(recsys_mf_user_id(users, 1), "stranger");
    assert_string_equal(recsys_mf_item_id(users, 5), "item5");
    assert_string_equal(recsys_mf_user_id(items, 2), "user2");
    assert_string_equal(recsys_mf_item_id(items, 0), "novelty");

    float row[4];
    assert_ok(recsys_mf_fold_in_user(model, 1, (int32_t[]){5}, NULL, row, NULL));
    assert_memory_equal(row, users->users.values, sizeof row);
    assert_ok(recsys_mf_fold_in_item(model, 1, (int32_t[]){2}, NULL, row, NULL));
    assert_memory_equal(row, items->items.values, sizeof row);
    recsys_mf_free(model), recsys_mf_free(users), recsys_mf_free(items);
    recsys_urm_free(urm), recsys_urm_free(fresh);
}

TEST(a_fold_in_is_exact_for_entries_in_any_order_with_unknown_ones_among_them)
{
    recsys_urm *urm = uneven_urm();
    for (int32_t loss = 0; loss < RS_COUNT(losses); loss++) {
        const char *treatment = strcmp(losses[loss], "feedback=implicit") == 0 ? "values=log" : "";
        recsys_mf *model =
            fit_factors(urm, with("factors=%d max_iterations=3 %s %s", N_FACTORS, losses[loss], treatment));
        float factors[N_USERS][N_FACTORS], biases[N_USERS], values[N_ITEMS + 1] = {9};
        int32_t items[N_ITEMS + 1] = {-1};
        const rs_factors folded = {N_USERS, N_FACTORS, N_FACTORS, factors[0], biases};
        recsys_urm *treated = NULL;
        assert_ok(rs_urm_treat(urm, &model->base.settings.treatment, &treated));
        for (int32_t user = 0; user < N_USERS; user++) {
            const rs_entries entries = rs_row_entries(&urm->ratings, user);
            for (int32_t i = 0; i < entries.count; i++) {
                items[entries.count - i] = entries.indices[i];
                values[entries.count - i] = rs_csr_value(&urm->ratings, urm->ratings.offsets[user] + i);
            }
            assert_ok(recsys_mf_fold_in_user(model, entries.count + 1, items, values, factors[user], biases + user));
            assert_row_is_exact(&model->loss, &model->items, &treated->ratings, &folded, user, margin);
        }
        recsys_urm_free(treated);
        recsys_mf_free(model);
    }
    recsys_urm_free(urm);
}

TEST(bad_factors_and_bad_entries_are_refused)
{
    const float good[] = {1, 2}, bad[] = {1, NAN};
    const recsys_options *implicit = with("feedback=implicit alpha=1e10");
    recsys_mf *model = NULL;
    assert_fails(recsys_mf_from_factors(2, 2, 1, good, bad, NULL, NULL, NULL, NULL, implicit, &model),
                 RECSYS_ERROR_DATA, "item_factors has nan in row 1");
    assert_fails(recsys_mf_from_factors(2, 2, 1, good, good, NULL, good, NULL, NULL, implicit, &model),
                 RECSYS_ERROR_ARGUMENT, "feedback=implicit");
    assert_fails(recsys_mf_from_factors(2, 2, 1, good, good, NULL, NULL, NULL, NULL, NULL, &model), RECSYS_ERROR_OPTION,
                 "feedback");
    assert_fails(recsys_mf_from_factors(-1, 2, 1, good, good, NULL, NULL, NULL, NULL, implicit, &model),
                 RECSYS_ERROR_ARGUMENT, "n_users");
    assert_ok(recsys_mf_from_factors(2, 2, 1, good, good, NULL, NULL, NULL, NULL, implicit, &model));

    float row = 0;
    assert_fails(recsys_mf_fold_in_user(model, 1, (int32_t[]){2}, NULL, &row, NULL), RECSYS_ERROR_ARGUMENT, "items[0]");
    assert_fails(recsys_mf_fold_in_item(model, 2, (int32_t[]){1, 1}, NULL, &row, NULL), RECSYS_ERROR_DATA, "user 1");
    assert_fails(recsys_mf_fold_in_user(model, 2, (int32_t[]){0, 1}, bad, &row, NULL), RECSYS_ERROR_DATA, "values[1]");
    assert_fails(recsys_mf_fold_in_user(model, 1, NULL, NULL, &row, NULL), RECSYS_ERROR_ARGUMENT, "items is NULL");
    assert_fails(recsys_mf_fold_in_user(model, 1, (int32_t[]){1}, (float[]){1e35F}, &row, NULL), RECSYS_ERROR_NUMERIC,
                 "single precision");
    recsys_mf_free(model);
}

/* Only the pages that are touched exist. */
TEST(a_row_beyond_two_to_the_31_floats_is_found)
{
    enum { LAST = (1 << 29) + 5, K = 4 };
    const size_t size = (LAST + (size_t)1) * K * sizeof(float);
    float *values = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
          row[K];
    if (values == MAP_FAILED)
        skip();
    values[(int64_t)LAST * K] = 2;
    rs_exact_solver *solver = NULL;
    assert_ok(rs_exact_new(&(rs_loss){.l2 = 1}, &(rs_factors){LAST + 1, K, K, values}, rs_best_simd(), &solver));
    assert_ok(rs_exact_solve(solver, (rs_entries){1, (int32_t[]){LAST}, (float[]){5}}, row, NULL));
    assert_near(row[0], 2, 1e-6); /* 5 y / (y^2 + l2) */
    rs_exact_free(solver);
    munmap(values, size);
}

static void assert_gram_is_current(const rs_factors *factors)
{
    const int64_t k = factors->n_factors;
    for (int64_t cell = 0; factors->gram && cell < k * k; cell++) {
        double sum = 0;
        for (int32_t row = 0; row < factors->n_rows; row++)
            sum += (double)rs_factors_row(factors, row)[cell / k] * rs_factors_row(factors, row)[cell % k];
        assert_near(factors->gram[cell], sum, 1e-5 * factors->gram[0]);
    }
}

/* User 3 rates items 4 and N_ITEMS, which is new; a new user rates item 4 too. */
TEST(an_update_solves_the_touched_rows_and_leaves_the_others)
{
    recsys_urm *before = uneven_urm(), *events = NULL, *after = NULL;
    assert_ok(recsys_urm_from_triplets(N_USERS + 1, N_ITEMS + 1, 3, (int32_t[]){3, 3, N_USERS},
                                       (int32_t[]){4, N_ITEMS, 4}, (float[]){9, 4, 5}, NULL, NULL, &events));
    assert_ok(recsys_urm_append(before, events, NULL, &after));
    for (int32_t loss = 0; loss < RS_COUNT(losses); loss++) {
        recsys_mf *model = fit_factors(before, with("factors=%d %s", N_FACTORS, losses[loss])), *made = NULL;
        assert_ok(recsys_mf_update(model, before, after, NULL, &made));
        assert_same_values(&made->users, &model->users, 0, 3);
        assert_same_values(&made->users, &model->users, 4, N_USERS);
        assert_same_values(&made->items, &model->items, 0, 4);
        assert_same_values(&made->items, &model->items, 5, N_ITEMS);
        recsys_urm *treated = NULL;
        assert_ok(rs_urm_treat(after, &model->base.settings.treatment, &treated));
        assert_row_is_exact(&made->loss, &made->items, &treated->ratings, &made->users, 3, margin);
        assert_row_is_exact(&made->loss, &made->items, &treated->ratings, &made->users, N_USERS, margin);
        recsys_urm_free(treated);
        assert_true(*rs_factors_row(&made->items, 4) != *rs_factors_row(&model->items, 4));
        assert_true(*rs_factors_row(&made->items, N_ITEMS) != 0);
        assert_gram_is_current(&made->users);
        assert_gram_is_current(&made->items);
        assert_near(made->base.popularity[N_ITEMS], 1, 0);
        assert_true(made->loss.is_implicit || made->base.max_rating == 9);
        recsys_mf_free(model), recsys_mf_free(made);
    }
    recsys_urm_free(before), recsys_urm_free(events), recsys_urm_free(after);
}

TEST(an_update_notices_changed_and_removed_ratings_and_refuses_other_shapes)
{
    float cells[B_SIZE * B_SIZE];
    memcpy(cells, matrix_b, sizeof cells);
    cells[0] = 1;
    memset(&cells[(size_t)5 * B_SIZE], 0, B_SIZE * sizeof(float));
    recsys_urm *before = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b));
    recsys_urm *after = urm_taking(csr_from_dense(B_SIZE, B_SIZE, cells));
    recsys_urm *smaller = urm_taking(csr_from_dense(B_SIZE - 1, B_SIZE, cells));
    recsys_mf *model = fit_factors(before, with("feedback=explicit factors=2")), *same = NULL, *made = NULL;
    assert_ok(recsys_mf_update(model, before, before, NULL, &same));
    assert_same_factors(model, same);
    assert_fails(recsys_mf_update(model, before, smaller, NULL, &made), RECSYS_ERROR_ARGUMENT, "must start with");
    assert_fails(recsys_mf_update(model, smaller, after, NULL, &made), RECSYS_ERROR_ARGUMENT, "`before` has 5");
    assert_ok(recsys_mf_update(model, before, after, NULL, &made));
    assert_row_is_exact(&made->loss, &made->items, &after->ratings, &made->users, 0, margin);
    assert_row_is_exact(&made->loss, &made->items, &after->ratings, &made->users, 5, 0);
    recsys_mf_free(model), recsys_mf_free(same), recsys_mf_free(made);
    recsys_urm_free(before), recsys_urm_free(after), recsys_urm_free(smaller);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_half_is_solved_exactly_against_the_callers_features),
        cmocka_unit_test(a_half_matches_the_fixed_side_by_id),
        cmocka_unit_test(a_fold_in_is_exact_for_entries_in_any_order_with_unknown_ones_among_them),
        cmocka_unit_test(bad_factors_and_bad_entries_are_refused),
        cmocka_unit_test(a_row_beyond_two_to_the_31_floats_is_found),
        cmocka_unit_test(an_update_solves_the_touched_rows_and_leaves_the_others),
        cmocka_unit_test(an_update_notices_changed_and_removed_ratings_and_refuses_other_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
