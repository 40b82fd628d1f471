/* Real logs with times. */
#include <recsys/recsys.h>

#include "core/text.h"
#include "support/real_data.h"

#include <math.h>
#include <stdlib.h>

TEST(a_split_by_time_leaves_the_past_of_repeat_purchases)
{
    recsys_urm *orders = NULL, *train = NULL, *test = NULL, *past = NULL;
    assert_ok(recsys_urm_read(real_data_path("online-retail/orders.csv.gz"), NULL, &orders));
    assert_int_equal(recsys_urm_n_events(orders), 406829);
    assert_ok(recsys_urm_split(orders, with("method=time cutoff=1317427200"), &train, &test));
    assert_ok(recsys_urm_keep_period(orders, -INFINITY, 1317427200, &past));
    assert_int_equal(recsys_urm_n_entries(train), 189576);
    assert_int_equal(recsys_urm_n_entries(past), 189576);
    assert_int_equal(recsys_urm_n_events(train) + recsys_urm_n_events(test), 406829);
    recsys_urm_free(orders);
    recsys_urm_free(train);
    recsys_urm_free(test);
    recsys_urm_free(past);
}

TEST(a_half_life_of_minutes_over_months_zeroes_nothing)
{
    recsys_urm *clicks = NULL, *decayed = NULL;
    assert_ok(recsys_urm_read(real_data_path("sessions/train.csv"), NULL, &clicks));
    assert_ok(recsys_urm_decay(clicks, 300, &decayed));
    float *values = malloc((size_t)recsys_urm_n_entries(decayed) * sizeof *values);
    assert_ok(recsys_urm_copy_csr(decayed, NULL, NULL, values));
    for (int64_t k = 0; k < recsys_urm_n_entries(decayed); k++)
        assert_true(values[k] >= 0x1p-30F);
    free(values);
    recsys_urm_free(clicks);
    recsys_urm_free(decayed);
}

/* NDCG@10 of the default SLIM over the users who have a history, after a decay unless `half_life` is 0. */
static double score_decayed(const char *folder, double half_life)
{
    char name[64];
    recsys_urm *train = NULL, *test = NULL, *decayed = NULL;
    rs_format(name, sizeof name, "%s/train.csv", folder);
    assert_ok(recsys_urm_read(real_data_path(name), NULL, &train));
    rs_format(name, sizeof name, "%s/test.csv", folder);
    assert_ok(recsys_urm_read(real_data_path(name), NULL, &test));
    if (half_life > 0)
        assert_ok(recsys_urm_decay(train, half_life, &decayed));
    recsys_slim *model = NULL;
    recsys_predictor *predictor = NULL;
    recsys_evaluation *result = NULL;
    assert_ok(recsys_slim_fit(decayed ? decayed : train, NULL, &model));
    assert_ok(recsys_predictor_from_slim(model, decayed ? decayed : train, NULL, &predictor));
    assert_ok(recsys_evaluate(predictor, test, NULL, with("cold_users=exclude"), &result));
    const double ndcg = metric_of(result, "ndcg@10");
    print_message("%s, half-life %g s: NDCG@10 %.4f\n", folder, half_life, ndcg);
    recsys_evaluation_free(result);
    recsys_predictor_free(predictor);
    recsys_slim_free(model);
    recsys_urm_free(train);
    recsys_urm_free(test);
    recsys_urm_free(decayed);
    return ndcg;
}

TEST(default_penalties_suit_decayed_values)
{
    const double plain = score_decayed("tweets", 0);
    assert_true(score_decayed("tweets", 10 * 86400.0) > 1.15 * plain);
    assert_true(score_decayed("tweets", 3 * 86400.0) > 0.8 * plain);
    assert_true(score_decayed("sessions", 300) > 0.9 * score_decayed("sessions", 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_by_time_leaves_the_past_of_repeat_purchases),
        cmocka_unit_test(a_half_life_of_minutes_over_months_zeroes_nothing),
        cmocka_unit_test(default_penalties_suit_decayed_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
