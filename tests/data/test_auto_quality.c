/* recsys_fit with no options, on the smaller sets. tests/bench/run auto has the others. */
#include <recsys/recsys.h>

#include "support/real_data.h"

static double ndcg_of(const real_split *split, const char *options)
{
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_fit(split->train, with("%s", options), &model));
    assert_ok(recsys_predictor_from_model(model, split->train, NULL, &predictor));
    assert_ok(recsys_evaluate(predictor, split->test, NULL, with("cold_users=exclude"), &evaluation));
    const double ndcg = metric_of(evaluation, "ndcg@10");
    recsys_evaluation_free(evaluation);
    recsys_predictor_free(predictor);
    recsys_model_free(model);
    return ndcg;
}

static void check(const char *name, const char *train, const char *test, double target)
{
    real_split split = {0};
    assert_ok(recsys_urm_read(real_data_path(train), NULL, &split.train));
    assert_ok(recsys_urm_read(real_data_path(test), NULL, &split.test));
    const double found = ndcg_of(&split, ""), slim = ndcg_of(&split, "model=slim");
    print_message("%s: NDCG@10 %.4f, default SLIM %.4f\n", name, found, slim);
    assert_true(found >= target && found >= 0.99 * slim && found >= 0.99 * ndcg_of(&split, "model=popular"));
    free_split(&split);
}

TEST(it_reaches_its_targets_and_is_never_under_the_defaults)
{
    check("tweets", "tweets/train.csv", "tweets/test.csv", 0.1350);
    check("books", "books/train.csv", "books/test.csv", 0.0960);
    check("steam", "steam/train.csv", "steam/test.csv", 0);
    check("sessions", "sessions/train.csv", "sessions/test.csv", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_reaches_its_targets_and_is_never_under_the_defaults)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
