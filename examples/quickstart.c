#include <recsys/recsys.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    recsys_urm *ratings = NULL;
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    int32_t user = 0, items[5], count = 0;
    float scores[5];

    const int failed = recsys_urm_read(argc > 1 ? argv[1] : "ratings.csv", NULL, &ratings) ||
                       recsys_fit(ratings, NULL, &model) ||
                       recsys_predictor_from_model(model, ratings, NULL, &predictor) ||
                       recsys_recommend(predictor, 1, &user, 5, NULL, items, scores, &count);
    if (failed)
        fprintf(stderr, "%s\n", recsys_last_error());
    for (int32_t k = 0; k < count; k++)
        printf("%.3f  %s\n", scores[k], recsys_urm_item_id(ratings, items[k]));

    recsys_predictor_free(predictor);
    recsys_model_free(model);
    recsys_urm_free(ratings);
    return failed;
}
