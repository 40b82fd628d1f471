/* Weighting by degree, and fSLIM on blocks, against the objective as the manual states it. */
#include "support/check.h"
#include "support/item_models.h"

#include "fslim/fslim.h"
#include "slim/slim.h"
#include "urm/urm.h"

#include <recsys/shards.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N_USERS = 150, N_ITEMS = 70 };
#define L1 0.2
#define L2 6.0
#define WEIGHTING "user_exponent=0.6 l2_exponent=0.5"

typedef struct {
    double gram[N_ITEMS][N_ITEMS], degrees[N_ITEMS];
    float user_weights[N_USERS], l2_scales[N_ITEMS];
} dense_problem;

static dense_problem *densely(const rs_csr *ratings)
{
    dense_problem *dense = rs_calloc(1, sizeof *dense);
    const double n_entries = (double)rs_csr_n_entries(ratings);
    double *cells = csr_to_dense(ratings), n_users = 0, n_items = 0;
    for (int32_t user = 0; user < N_USERS; user++)
        n_users += rs_csr_row_length(ratings, user) > 0;
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        n_items += dense->degrees[ratings->columns[k]]++ == 0;
    for (int32_t item = 0; item < N_ITEMS; item++) {
        dense->degrees[item] = fmax(dense->degrees[item], 1) * n_items / n_entries;
        dense->l2_scales[item] = (float)sqrt(dense->degrees[item]);
    }
    for (int32_t user = 0; user < N_USERS; user++) {
        const double *row = cells + (int64_t)user * N_ITEMS;
        dense->user_weights[user] = (float)pow(fmax(rs_csr_row_length(ratings, user), 1) * n_users / n_entries, -0.6);
        for (int32_t i = 0; i < N_ITEMS; i++)
            for (int32_t j = 0; j < N_ITEMS; j++)
                dense->gram[i][j] += dense->user_weights[user] * row[i] * row[j];
    }
    rs_free(cells);
    return dense;
}

/* Checks the KKT conditions on the items allowed (NULL: all) and that no other has a weight. Gives the objective. */
static double assert_optimal(const dense_problem *dense, const rs_csr *weights, const rs_csr *allowed,
                             rs_penalty penalty, bool nonnegative)
{
    double *s = csr_to_dense(weights), objective = 0;
    for (int32_t j = 0; j < N_ITEMS; j++) {
        objective += dense->gram[j][j] / 2;
        for (int32_t i = 0; i < N_ITEMS; i++) {
            const double weight = s[i * N_ITEMS + j], l2 = penalty.l2 * dense->l2_scales[i];
            double pull = dense->gram[i][j] - l2 * weight;
            for (int32_t k = 0; k < N_ITEMS; k++)
                pull -= dense->gram[i][k] * s[k * N_ITEMS + j];
            objective += penalty.l1 * fabs(weight) - weight * (dense->gram[i][j] + pull) / 2;
            const double margin = 1e-3 * sqrt((dense->gram[i][i] + l2) * dense->gram[j][j]);
            if (i == j || (allowed && rs_csr_find(allowed, j, i) < 0))
                assert_true(weight == 0);
            else if (weight != 0)
                assert_near(pull, copysign(penalty.l1, nonnegative ? 1 : weight), margin);
            else
                assert_true((nonnegative ? pull : fabs(pull)) <= penalty.l1 + margin);
        }
    }
    rs_free(s);
    return objective;
}

TEST(slim_and_ease_minimise_the_weighted_objective_and_then_rescale)
{
    static const char *const solvers[] = {"l1=0.2 tolerance=1e-5", "solver=cholesky",
                                          "solver=sparse_cholesky top_k=0 tolerance=1e-5"};
    for (int32_t trial = 0; trial < 9; trial++) {
        recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, 0.15, (value_kind)(trial / 3), trial));
        dense_problem *dense = densely(&urm->ratings);
        const char *solver = solvers[trial % 3];
        recsys_slim *plain = fit_item_model(urm, with("l2=6 %s " WEIGHTING, solver));
        const bool is_slim = trial % 3 == 0;
        const double objective = assert_optimal(dense, &plain->weights, NULL, (rs_penalty){is_slim * L1, L2}, is_slim);
        assert_near(recsys_slim_objective(plain) / objective, 1, 1e-3);

        recsys_slim *scaled =
            fit_item_model(urm, with("l2=6 %s " WEIGHTING " source_exponent=0.3 target_exponent=0.2", solver));
        for (int32_t i = 0; i < N_ITEMS; i++)
            for (int32_t j = 0; j < N_ITEMS; j++)
                assert_near(weight_of(scaled, i, j),
                            weight_of(plain, i, j) * pow(dense->degrees[i], 0.3) * pow(dense->degrees[j], -0.2), 1e-6);
        recsys_slim_free(plain);
        recsys_slim_free(scaled);
        rs_free(dense);
        recsys_urm_free(urm);
    }
}

TEST(knn_counts_each_user_by_weight)
{
    recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, 0.2, VALUES_STARS, 1));
    dense_problem *dense = densely(&urm->ratings);
    recsys_slim *model = fit_item_model(urm, with("solver=knn top_k=0 user_exponent=0.6"));
    for (int32_t i = 0; i < N_ITEMS; i++)
        for (int32_t j = 0; j < i; j++)
            assert_near(weight_of(model, i, j), dense->gram[i][j] / sqrt(dense->gram[i][i] * dense->gram[j][j]), 1e-3);
    recsys_slim_free(model);
    rs_free(dense);
    recsys_urm_free(urm);
}

TEST(blocks_solve_each_point_of_a_path_on_the_neighbours)
{
    const rs_penalty penalties[] = {{L1, L2}, {1, 20}};
    for (int32_t trial = 0; trial < 6 * (rs_best_simd() - RS_SIMD_BASELINE + 1); trial++) {
        rs_csr ratings = random_csr(N_USERS, N_ITEMS, 0.15, (value_kind)(trial % 3), trial), allowed = {0};
        dense_problem *dense = densely(&ratings);
        const rs_elasticnet_problem problem = {&ratings,
                                               .nonnegative = trial % 2,
                                               .tolerance = 1e-3,
                                               .max_iterations = 200,
                                               .user_weights = dense->user_weights,
                                               .l2_scales = dense->l2_scales};
        const rs_neighbours neighbours = {{RS_COSINE, 0, 0.5}, trial % 4 ? 21 : 100, trial % 3 ? 0.5 : 0};
        rs_run run = {2, RS_SIMD_BASELINE + trial / 6, .memory_limit = RS_AUTO};
        const rs_neighbour_problem search = {{&ratings, NULL, dense->user_weights},
                                             neighbours.similarity,
                                             problem.nonnegative,
                                             neighbours.count,
                                             NULL,
                                             neighbours.growth};
        assert_ok(rs_list_neighbours(&search, &run, &allowed));
        rs_csr weights[2];
        rs_elasticnet_report reports[2];
        assert_ok(rs_fslim_path(&problem, neighbours, 2, penalties, &run, weights, reports));
        for (int32_t point = 0; point < 2; point++) {
            const double objective =
                assert_optimal(dense, &weights[point], &allowed, penalties[point], problem.nonnegative);
            assert_near(reports[point].objective / objective, 1, 1e-4);
            assert_int_equal(reports[point].n_unconverged, 0);
            rs_csr_free(&weights[point]);
        }
        rs_free(dense);
        rs_csr_free(&allowed);
        rs_csr_free(&ratings);
    }
}

/* Many items with few neighbours each: the blocks are the cheaper method. */
#define ON_BLOCKS "neighbours=8 tolerance=0.01"

static recsys_urm *wide_ratings(void)
{
    recsys_urm *urm = urm_taking(random_csr(1500, 4000, 0.003, VALUES_ONES, 5));
    bool uses_blocks = false;
    assert_ok(rs_fslim_is_better(&(rs_elasticnet_problem){&urm->ratings, .tolerance = 0.01},
                                 (rs_neighbours){.count = 8}, &uses_blocks));
    assert_true(uses_blocks);
    return urm;
}

TEST(blocks_give_the_same_bits_for_any_threads_or_shards_and_start_warm)
{
    recsys_urm *urm = wide_ratings();
    recsys_slim *whole = fit_item_model(urm, with(ON_BLOCKS " threads=1")), *shards[3], *merged = NULL;
    for (int32_t k = 0; k < 3; k++)
        assert_ok(recsys_slim_fit_shard(urm, k, 3, with(ON_BLOCKS " threads=%d", k + 2), &shards[k]));
    assert_ok(recsys_slim_merge(3, shards, &merged));
    assert_csr_equal(&merged->weights, &whole->weights);

    recsys_options *options = NULL;
    assert_ok(recsys_options_parse(recsys_slim_options_used(whole), &options));
    assert_ok(recsys_options_set_slim_warm_start(options, whole));
    recsys_slim *again = fit_item_model(urm, options);
    assert_true(recsys_slim_n_sweeps(whole) > 1);
    assert_int_equal(recsys_slim_n_sweeps(again), 1);
    recsys_options_free(options);
    for (int32_t k = 0; k < 3; k++)
        recsys_slim_free(shards[k]);
    recsys_slim_free(whole);
    recsys_slim_free(merged);
    recsys_slim_free(again);
    recsys_urm_free(urm);
}

TEST(a_bot_leaves_no_mark_on_a_default_model)
{
    static const char *const solvers[] = {"solver=cd", "solver=knn", "solver=sparse_cholesky top_k=9"};
    enum { WIDTH = 1100 };
    rs_csr ratings = random_csr(60, WIDTH, 0.01, VALUES_ONES, 7), with_bot = {0};
    const int64_t n_entries = rs_csr_n_entries(&ratings);
    assert_ok(rs_csr_alloc(61, WIDTH, n_entries + WIDTH, false, &with_bot));
    rs_csr_copy_out(&ratings, with_bot.offsets, with_bot.columns, NULL);
    with_bot.offsets[61] = n_entries + WIDTH;
    for (int32_t item = 0; item < WIDTH; item++)
        with_bot.columns[n_entries + item] = item;
    recsys_urm *clean = urm_taking(ratings), *visited = urm_taking(with_bot);
    for (int32_t k = 0; k < RS_COUNT(solvers); k++) {
        recsys_slim *a = fit_item_model(clean, with("%s", solvers[k]));
        recsys_slim *b = fit_item_model(visited, with("%s", solvers[k]));
        assert_int_equal(recsys_slim_n_weights(a), recsys_slim_n_weights(b));
        assert_weights_near(a, b, 1e-5);
        recsys_slim_free(a);
        recsys_slim_free(b);
    }
    recsys_slim *model = NULL;
    assert_fails(recsys_slim_fit(clean, with("loss=observed max_history=5"), &model), RECSYS_ERROR_OPTION, "observed");
    recsys_urm_free(clean);
    recsys_urm_free(visited);
}

/* In a full matrix each item has an entry for each user. */
TEST(the_default_exponents_follow_the_entries_of_an_item)
{
    static const struct {
        int32_t n_users;
        double source_exponent, target_exponent;
    } cases[] = {{1, 0, -0.15}, {2, -0.0125, -0.0875}, {20, -0.05, 0.1}, {100, -0.025, 0.075}, {200, 0, 0.05}};
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        recsys_urm *urm = urm_taking(random_csr(cases[k].n_users, 4, 99, VALUES_ONES, 1));
        recsys_slim *model = fit_item_model(urm, NULL);
        const recsys_options *used = with("%s", recsys_slim_options_used(model));
        assert_near(strtod(recsys_options_get(used, "source_exponent"), NULL), cases[k].source_exponent, 1e-12);
        assert_near(strtod(recsys_options_get(used, "target_exponent"), NULL), cases[k].target_exponent, 1e-12);
        recsys_slim_free(model);
        recsys_urm_free(urm);
    }
}

TEST(a_penalty_gives_the_textbook_model_and_the_options_used_give_any_again)
{
    static const struct {
        const char *options;
        bool is_weighted;
    } cases[] = {{"", true},           {"top_k=9", true},         {"l2=9", false},
                 {"l1=1", false},      {"textbook=true", false},  {"l2=9 textbook=false", true},
                 {"solver=knn", true}, {"solver=cholesky", true}, {"solver=knn top_k=9", false}};
    recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, 0.15, VALUES_STARS, 2));
    for (int32_t k = 0; k < RS_COUNT(cases); k++) {
        recsys_slim *model = fit_item_model(urm, with("%s", cases[k].options));
        const char *used = recsys_slim_options_used(model);
        assert_int_equal(strstr(used, "user_exponent") != NULL, cases[k].is_weighted);
        recsys_slim *again = fit_item_model(urm, with("%s", used));
        assert_csr_equal(&again->weights, &model->weights);
        recsys_slim_free(model);
        recsys_slim_free(again);
    }
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slim_and_ease_minimise_the_weighted_objective_and_then_rescale),
        cmocka_unit_test(knn_counts_each_user_by_weight),
        cmocka_unit_test(blocks_solve_each_point_of_a_path_on_the_neighbours),
        cmocka_unit_test(blocks_give_the_same_bits_for_any_threads_or_shards_and_start_warm),
        cmocka_unit_test(a_bot_leaves_no_mark_on_a_default_model),
        cmocka_unit_test(the_default_exponents_follow_the_entries_of_an_item),
        cmocka_unit_test(a_penalty_gives_the_textbook_model_and_the_options_used_give_any_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
