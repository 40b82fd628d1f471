/* EASE, item-kNN and the rating losses on public data. The figures are those of the papers named in docs/slim.md. */
#include "support/check.h"
#include "support/item_models.h"
#include "support/metric.h"
#include "support/real_data.h"

TEST(ease_gives_the_published_figures_and_its_sparse_form_nearly_so)
{
    real_split split = load_split("ml-1m-ncf");
    recsys_evaluation *dense = evaluate_item_model(&split, with("solver=cholesky l2=1320"));
    assert_near(metric_of(dense, "hit_rate@10"), 0.7192, 0.0005);
    assert_near(metric_of(dense, "ndcg@10"), 0.4494, 0.0005);
    recsys_evaluation *sparse = evaluate_item_model(&split, with("solver=sparse_cholesky l2=1320"));
    assert_true(metric_of(sparse, "ndcg@10") >= 0.98 * 0.4494);
    recsys_evaluation_free(dense);
    recsys_evaluation_free(sparse);
    free_split(&split);
}

TEST(item_knn_gives_the_published_figure)
{
    real_split split = load_split("ml-1m-ganmf");
    recsys_evaluation *evaluation = evaluate_item_model(&split, with("solver=knn top_k=297"));
    assert_near(metric_of(evaluation, "ndcg@10"), 0.3770, 0.001);
    recsys_evaluation_free(evaluation);
    free_split(&split);
}

TEST(sgd_ends_where_coordinate_descent_does)
{
    real_split split = load_split("ml-100k");
    recsys_slim *descended = fit_item_model(split.train, with("loss=observed"));
    recsys_slim *stepped = fit_item_model(split.train, with("solver=sgd"));
    assert_near(recsys_slim_objective(stepped) / recsys_slim_objective(descended), 1, 0.001);
    assert_int_equal(recsys_slim_n_unconverged(descended) + recsys_slim_n_unconverged(stepped), 0);
    recsys_slim_free(descended);
    recsys_slim_free(stepped);
    free_split(&split);
}

TEST(the_default_model_of_ratings_centres_them)
{
    real_split split = load_split("ml-100k");
    recsys_slim *model = fit_item_model(split.train, with("loss=observed"));
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_slim(model, split.train, NULL, &predictor));
    const double rmse = score_on(predictor, &split, "rmse");
    print_message("RMSE %.4f\n", rmse);
    assert_true(rmse < 0.95);
    recsys_predictor_free(predictor);
    recsys_slim_free(model);
    free_split(&split);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ease_gives_the_published_figures_and_its_sparse_form_nearly_so),
        cmocka_unit_test(item_knn_gives_the_published_figure),
        cmocka_unit_test(the_default_model_of_ratings_centres_them),
        cmocka_unit_test(sgd_ends_where_coordinate_descent_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
