/* loss=observed on centred ratings, against the definition. */
#include "support/check.h"
#include "support/item_models.h"
#include "support/optimality.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <math.h>
#include <string.h>

enum { N_USERS = 60, N_ITEMS = 15, DAMPING = 4 };

typedef struct {
    rs_csr remainders;
    double item_means[N_ITEMS], user_biases[N_USERS];
} centred;

static rs_csr stars(void)
{
    return random_csr(N_USERS, N_ITEMS, 0.4, VALUES_STARS, 1);
}

static centred centre_by_hand(void)
{
    centred result = {stars()};
    const rs_csr ratings = result.remainders;
    double counts[N_ITEMS] = {0}, mean = 0;
    for (int64_t k = 0; k < rs_csr_n_entries(&ratings); k++) {
        result.item_means[ratings.columns[k]] += ratings.values[k];
        counts[ratings.columns[k]]++;
        mean += ratings.values[k] / (double)rs_csr_n_entries(&ratings);
    }
    for (int32_t item = 0; item < N_ITEMS; item++)
        result.item_means[item] = (result.item_means[item] + DAMPING * mean) / (counts[item] + DAMPING);
    for (int32_t user = 0; user < N_USERS; user++) {
        for (int64_t k = ratings.offsets[user]; k < ratings.offsets[user + 1]; k++)
            result.user_biases[user] += (ratings.values[k] - result.item_means[ratings.columns[k]]) /
                                        (rs_csr_row_length(&ratings, user) + DAMPING);
        for (int64_t k = ratings.offsets[user]; k < ratings.offsets[user + 1]; k++)
            ratings.values[k] -= (float)(result.item_means[ratings.columns[k]] + result.user_biases[user]);
    }
    return result;
}

TEST(the_weights_are_those_of_the_remainders)
{
    recsys_urm *raw = urm_taking(stars()), *remainders = urm_taking(centre_by_hand().remainders);
    recsys_slim *ours = fit_item_model(raw, with("loss=observed centre=true l1=0.1 l2=10"));
    recsys_slim *by_hand = fit_item_model(remainders, with("loss=observed l1=0.1 l2=10"));
    assert_true(recsys_slim_n_weights(ours) > N_ITEMS);
    assert_weights_near(ours, by_hand, 1e-4);
    recsys_slim_free(ours);
    recsys_slim_free(by_hand);
    recsys_urm_free(raw);
    recsys_urm_free(remainders);
}

static void check_scores(const recsys_slim *model, const recsys_urm *urm)
{
    centred truth = centre_by_hand();
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_slim(model, urm, with("backfill=false"), &predictor));
    for (int32_t user = 0; user < N_USERS; user++) {
        int32_t items[N_ITEMS], reasons[N_ITEMS], count = 0, n_reasons = 0;
        float scores[N_ITEMS], parts[N_ITEMS], predicted = 0, rest = 0;
        assert_ok(recsys_recommend(predictor, 1, &user, N_ITEMS, NULL, items, scores, &count));
        assert_int_equal(count, N_ITEMS - rs_csr_row_length(&truth.remainders, user));
        for (int32_t k = 0; k < count; k++) {
            const double means = truth.item_means[items[k]] + truth.user_biases[user];
            double score = means;
            for (int32_t item = 0; item < N_ITEMS; item++)
                score += cell_of(&truth.remainders, user, item) * weight_of(model, item, items[k]);
            assert_ok(recsys_predict(predictor, 1, &user, &items[k], &predicted));
            assert_near(predicted, score, 1e-5);
            assert_near(scores[k], score, 1e-5);
            assert_ok(
                recsys_explain(predictor, user, 0, NULL, NULL, items[k], N_ITEMS, reasons, parts, &n_reasons, &rest));
            for (int32_t reason = 0; reason < n_reasons; reason++)
                rest += parts[reason];
            assert_near(rest, score, 1e-5);
        }
    }
    recsys_predictor_free(predictor);
    rs_csr_free(&truth.remainders);
}

TEST(scores_add_the_means_back_after_saving_merging_and_updating)
{
    recsys_urm *urm = urm_taking(stars());
    recsys_slim *model = fit_item_model(urm, with("loss=observed")), *shard = NULL, *other = NULL;
    assert_non_null(strstr(recsys_slim_options_used(model), "centre=true"));
    check_scores(model, urm);

    assert_ok(recsys_slim_save(model, "model"));
    assert_ok(recsys_slim_load("model", NULL, &other));
    check_scores(other, urm);
    recsys_slim_free(other);

    assert_ok(recsys_slim_fit_shard(urm, 0, 1, with("loss=observed"), &shard));
    assert_ok(recsys_slim_merge(1, &shard, &other));
    check_scores(other, urm);
    recsys_slim_free(other);

    assert_ok(recsys_slim_update(model, urm, urm, NULL, &other));
    check_scores(other, urm);
    recsys_slim_free(other);

    assert_fails(recsys_slim_fit(urm, with("centre=true"), &other), RECSYS_ERROR_OPTION, "loss=all");
    recsys_slim_free(shard);
    recsys_slim_free(model);
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_weights_are_those_of_the_remainders),
        cmocka_unit_test(scores_add_the_means_back_after_saving_merging_and_updating),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
