/* Predicts ratings with a latent-factor model, and reports the error on a fifth of them that it never saw. */
#include <recsys/recsys.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(recsys_status status)
{
    if (status != RECSYS_OK) {
        fprintf(stderr, "error: %s\n", recsys_last_error());
        exit(EXIT_FAILURE);
    }
}

static void report_errors(recsys_predictor *predictor, const recsys_urm *test)
{
    recsys_evaluation *evaluation = NULL;
    double rmse = 0, mae = 0;
    check(recsys_evaluate_ratings(predictor, test, NULL, &evaluation));
    check(recsys_evaluation_metric(evaluation, "rmse", &rmse));
    check(recsys_evaluation_metric(evaluation, "mae", &mae));
    printf("RMSE %.4f and MAE %.4f on %" PRId64 " held-out ratings\n", rmse, mae, recsys_urm_n_entries(test));
    recsys_evaluation_free(evaluation);
}

static void show_predictions(recsys_predictor *predictor, const recsys_urm *test)
{
    for (int32_t user = 0; user < 5 && user < recsys_urm_n_users(test); user++) {
        int32_t item = 0, count = 0;
        float rating = 0, prediction = 0;
        check(recsys_urm_copy_history(test, user, 1, &item, &rating, &count));
        if (count == 0 || !recsys_urm_user_id(test, user) || !recsys_urm_item_id(test, item))
            continue;
        check(recsys_predict(predictor, 1, &user, &item, &prediction));
        printf("%s gave %s %g; predicted %.2f\n", recsys_urm_user_id(test, user), recsys_urm_item_id(test, item),
               rating, prediction);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: ratings RATINGS-FILE\n");
        return EXIT_FAILURE;
    }
    recsys_urm *ratings = NULL, *train = NULL, *test = NULL;
    recsys_options *options = NULL;
    recsys_mf *model = NULL;
    recsys_predictor *predictor = NULL;
    check(recsys_urm_read(argv[1], NULL, &ratings));
    check(recsys_urm_split(ratings, NULL, &train, &test));
    check(recsys_options_parse("feedback=explicit", &options));
    check(recsys_mf_fit(train, options, &model));
    check(recsys_predictor_from_mf(model, train, NULL, &predictor));

    report_errors(predictor, test);
    show_predictions(predictor, test);

    recsys_predictor_free(predictor);
    recsys_mf_free(model);
    recsys_options_free(options);
    recsys_urm_free(test);
    recsys_urm_free(train);
    recsys_urm_free(ratings);
    return EXIT_SUCCESS;
}
