/* Item-kNN against its definitions, and fSLIM, which picks its candidates with it. */
#include "core/cpu.h"
#include "core/top_k.h"
#include "slim/slim.h"
#include "support/check.h"
#include "support/item_models.h"

#include <math.h>

enum { N_USERS = 70, N_ITEMS = 75 };

typedef struct {
    const char *options;
    bool centres, counts;
    double shrinkage, alpha, beta;
} definition;

/* One item's ratings, as the similarity sees them. */
static void item_vector(const rs_csr *ratings, int32_t item, const definition *rule, double vector[N_USERS])
{
    double sum = 0, count = 0;
    for (int32_t user = 0; user < N_USERS; user++) {
        const int64_t entry = rs_csr_find(ratings, user, item);
        vector[user] = entry < 0 ? NAN : rs_csr_value(ratings, entry);
        sum += entry < 0 ? 0 : vector[user];
        count += entry >= 0;
    }
    for (int32_t user = 0; user < N_USERS; user++)
        if (isnan(vector[user]))
            vector[user] = 0;
        else if (rule->counts)
            vector[user] = vector[user] != 0;
        else if (rule->centres)
            vector[user] -= sum / count;
}

static double similarity(const definition *rule, const double *x, const double *y)
{
    double xy = 0, xx = 0, yy = 0;
    for (int32_t user = 0; user < N_USERS; user++) {
        xy += x[user] * y[user];
        xx += x[user] * x[user];
        yy += y[user] * y[user];
    }
    const double size = rule->counts ? xy + rule->alpha * (xx - xy) + rule->beta * (yy - xy)
                                     : pow(xx, rule->alpha) * pow(yy, rule->beta);
    return xy == 0 ? 0 : xy / (size + rule->shrinkage);
}

static void check_definition(const recsys_urm *urm, const definition *rule)
{
    double vectors[N_ITEMS][N_USERS];
    for (int32_t item = 0; item < N_ITEMS; item++)
        item_vector(&urm->ratings, item, rule, vectors[item]);
    for (int32_t simd = RS_SIMD_BASELINE; simd <= rs_best_simd(); simd++) {
        recsys_slim *model =
            fit_item_model(urm, with("solver=knn nonnegative=false simd=%s %s", rs_simd_name(simd), rule->options));
        for (int32_t item = 0; item < N_ITEMS; item++)
            for (int32_t target = 0; target < N_ITEMS; target++)
                assert_near(weight_of(model, item, target),
                            item == target ? 0 : similarity(rule, vectors[item], vectors[target]), 1e-5);
        recsys_slim_free(model);
    }
}

TEST(each_similarity_matches_its_definition)
{
    static const definition rules[] = {
        {"similarity=cosine", .alpha = 0.5, .beta = 0.5},
        {"asymmetry=0.2 shrinkage=3", .shrinkage = 3, .alpha = 0.2, .beta = 0.8},
        {"similarity=jaccard shrinkage=2", .counts = true, .shrinkage = 2, .alpha = 1, .beta = 1},
        {"similarity=tversky tversky_alpha=0.1 tversky_beta=1.5", .counts = true, .alpha = 0.1, .beta = 1.5},
        {"similarity=pearson", .centres = true, .alpha = 0.5, .beta = 0.5},
    };
    for (int32_t trial = 0; trial < 6; trial++) {
        const value_kind kind = (value_kind)(trial / 2);
        recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, trial % 2 ? 0.04 : 0.25, kind, trial));
        for (int32_t k = 0; k < RS_COUNT(rules) - (kind == VALUES_ONES); k++)
            check_definition(urm, &rules[k]);
        recsys_urm_free(urm);
    }
}

TEST(stored_zeros_give_no_similarity_and_copies_give_at_most_one)
{
    rs_csr ratings = random_csr(N_USERS, N_ITEMS, 0.3, VALUES_SIGNED, 3);
    for (int64_t k = 0; k < rs_csr_n_entries(&ratings); k++)
        if (ratings.columns[k] == 0)
            ratings.values[k] = 0;
    recsys_urm *urm = urm_taking(ratings);
    check_definition(urm, &(definition){"similarity=cosine", .alpha = 0.5, .beta = 0.5});
    check_definition(urm, &(definition){"similarity=jaccard", .counts = true, .alpha = 1, .beta = 1});
    recsys_urm_free(urm);

    for (int32_t tenths = 1; tenths < 30; tenths++) {
        const float x = (float)tenths / 10;
        urm = urm_taking(csr_from_dense(2, 3, (const float[]){x, x, -x, 0.7F, 0.7F, -0.7F}));
        recsys_slim *model = fit_item_model(urm, with("solver=knn textbook=true nonnegative=false"));
        assert_near(weight_of(model, 0, 1), 1 - 0x1p-20, 0x1p-20);
        assert_near(weight_of(model, 0, 2), 0x1p-20 - 1, 0x1p-20);
        recsys_slim_free(model);
        recsys_urm_free(urm);
    }
}

/* Two items go singly, and forty in panels. */
TEST(sums_over_millions_of_users_do_not_drift)
{
    static const int32_t shapes[][2] = {{3000000, 2}, {300000, 40}};
    for (int32_t trial = 0; trial < 4; trial++) {
        const int32_t n_users = shapes[trial % 2][0], n_items = shapes[trial % 2][1];
        rs_csr ratings = {0};
        assert_ok(rs_csr_alloc(n_users, n_items, (int64_t)n_users * n_items, true, &ratings));
        for (int32_t user = 0; user < n_users; user++)
            ratings.offsets[user + 1] = ratings.offsets[user] + n_items;
        for (int64_t k = 0; k < rs_csr_n_entries(&ratings); k++) {
            ratings.columns[k] = (int32_t)(k % n_items);
            ratings.values[k] = trial < 2 ? 5 : 0.3F;
        }
        recsys_urm *urm = urm_taking(ratings);
        recsys_slim *model = fit_item_model(urm, with("solver=knn shrinkage=0 asymmetry=0.3"));
        assert_near(weight_of(model, 0, 1), 1, 1e-4);
        recsys_slim_free(model);
        recsys_urm_free(urm);
    }
}

TEST(negative_similarities_are_left_out_by_default)
{
    recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, 0.2, VALUES_STARS, 4));
    recsys_slim *all = fit_item_model(urm, with("solver=knn similarity=pearson nonnegative=false"));
    recsys_slim *positive = fit_item_model(urm, with("solver=knn similarity=pearson"));
    assert_true(recsys_slim_n_weights(positive) < recsys_slim_n_weights(all));
    for (int32_t item = 0; item < N_ITEMS; item++)
        for (int32_t target = 0; target < N_ITEMS; target++)
            assert_near(weight_of(positive, item, target), fmax(0, weight_of(all, item, target)), 0);
    recsys_slim_free(all);
    recsys_slim_free(positive);
    recsys_urm_free(urm);
}

/* Ones give many ties. The sparser matrix has targets that list their dot products, and the denser some in panels. */
TEST(the_nearest_are_the_largest_of_all_and_ties_go_to_the_first)
{
    enum { WIDTH = 700, KEPT = 3 };
    for (int32_t trial = 0; trial < 4; trial++) {
        const value_kind kind = trial % 2 ? VALUES_SIGNED : VALUES_ONES;
        recsys_urm *urm = urm_taking(random_csr(100, WIDTH, trial < 2 ? 0.02 : 0.3, kind, trial));
        recsys_slim *all = fit_item_model(urm, with("solver=knn nonnegative=false top_k=0"));
        recsys_slim *nearest = fit_item_model(urm, with("solver=knn nonnegative=false top_k=%d", KEPT));
        for (int32_t target = 0; target < WIDTH; target++) {
            rs_rank_key keys[KEPT];
            rs_top_k best = rs_top_k_start(keys, KEPT);
            int32_t n_left = 0;
            for (int32_t item = 0; item < WIDTH; item++) {
                rs_top_k_offer(&best, item, (float)fabs(weight_of(all, item, target)));
                n_left += weight_of(nearest, item, target) != 0;
            }
            for (int32_t rank = 0; rank < KEPT; rank++) {
                const int32_t item = rs_top_k_index(&best, rank);
                assert_near(weight_of(nearest, item, target), weight_of(all, item, target), 0);
                n_left -= weight_of(all, item, target) != 0;
            }
            assert_int_equal(n_left, 0);
        }
        recsys_slim_free(all);
        recsys_slim_free(nearest);
        recsys_urm_free(urm);
    }
}

/* The fit of target 0 when every item but its neighbours has lost its ratings. */
static recsys_slim *fit_without_strangers(const recsys_urm *urm, const recsys_slim *neighbours, const char *options)
{
    float cells[N_USERS * N_ITEMS] = {0};
    for (int32_t user = 0; user < N_USERS; user++)
        for (int64_t k = urm->ratings.offsets[user]; k < urm->ratings.offsets[user + 1]; k++) {
            const int32_t item = urm->ratings.columns[k];
            if (item == 0 || weight_of(neighbours, item, 0) != 0)
                cells[user * N_ITEMS + item] = urm->ratings.values[k];
        }
    recsys_urm *reduced = urm_taking(csr_from_dense(N_USERS, N_ITEMS, cells));
    recsys_slim *model = fit_item_model(reduced, with("%s", options));
    recsys_urm_free(reduced);
    return model;
}

TEST(fslim_is_slim_on_the_neighbours_alone)
{
    static const char *const fits[] = {"l1=0.5 l2=20 tolerance=1e-6", "l1=0.5 l2=20 tolerance=1e-6 loss=observed"};
    recsys_urm *urm = urm_taking(random_csr(N_USERS, N_ITEMS, 0.2, VALUES_STARS, 5));
    recsys_slim *neighbours = fit_item_model(urm, with("solver=knn similarity=jaccard top_k=6"));
    for (int32_t k = 0; k < RS_COUNT(fits); k++) {
        recsys_slim *model = fit_item_model(urm, with("%s neighbours=6 similarity=jaccard", fits[k]));
        recsys_slim *expected = fit_without_strangers(urm, neighbours, fits[k]);
        for (int32_t item = 0; item < N_ITEMS; item++) {
            assert_near(weight_of(model, item, 0), weight_of(expected, item, 0), 1e-4);
            for (int32_t target = 0; target < N_ITEMS; target++)
                assert_true(weight_of(model, item, target) == 0 || weight_of(neighbours, item, target) != 0);
        }
        assert_true(recsys_slim_n_weights(model) > N_ITEMS);
        recsys_slim_free(model);
        recsys_slim_free(expected);
    }
    recsys_slim_free(neighbours);
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_similarity_matches_its_definition),
        cmocka_unit_test(stored_zeros_give_no_similarity_and_copies_give_at_most_one),
        cmocka_unit_test(sums_over_millions_of_users_do_not_drift),
        cmocka_unit_test(negative_similarities_are_left_out_by_default),
        cmocka_unit_test(the_nearest_are_the_largest_of_all_and_ties_go_to_the_first),
        cmocka_unit_test(fslim_is_slim_on_the_neighbours_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
