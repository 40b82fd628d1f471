/* A user's program, in both C99 and C++11. It fits both models, and succeeds if they give the evident answer. */
#include <recsys/recsys.h>

#include <stdio.h>
#include <stdlib.h>

static void check(recsys_status status)
{
    if (status != RECSYS_OK) {
        fprintf(stderr, "%s\n", recsys_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Frees the predictor, and gives its best item for someone who has item 0. */
static int32_t best_after_item_0(recsys_predictor *predictor)
{
    const int32_t history = 0;
    int32_t item = -1, count = 0;
    float score = 0;
    check(recsys_recommend_for_history(predictor, 1, &history, NULL, 1, NULL, &item, &score, &count));
    recsys_predictor_free(predictor);
    return item;
}

int main(void)
{
    /* Items 0 and 3 go together, as do 1 and 2. */
    const int64_t offsets[] = {0, 2, 4, 6, 8};
    const int32_t items[] = {0, 3, 0, 3, 1, 2, 1, 2};
    recsys_urm *ratings = NULL;
    recsys_options *options = NULL;
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    recsys_predictor *from_slim = NULL, *from_mf = NULL;
    check(recsys_urm_from_csr(4, 4, offsets, items, NULL, NULL, &ratings));
    check(recsys_options_parse("l2=0.1", &options));
    check(recsys_slim_fit(ratings, options, &slim));
    check(recsys_mf_fit(ratings, options, &mf));
    check(recsys_predictor_from_slim(slim, NULL, NULL, &from_slim));
    check(recsys_predictor_from_mf(mf, NULL, NULL, &from_mf));
    recsys_urm_free(ratings);
    recsys_options_free(options);
    recsys_slim_free(slim);
    recsys_mf_free(mf);

    const int32_t by_slim = best_after_item_0(from_slim), by_mf = best_after_item_0(from_mf);
    printf("librecsys %s recommends items %d and %d\n", recsys_version(), (int)by_slim, (int)by_mf);
    return by_slim == 3 && by_mf == 3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
