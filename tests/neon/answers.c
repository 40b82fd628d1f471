/* Prints numbers that between them depend on every family of kernels, for comparing one machine with another. */
#include <recsys/recsys.h>

#include <stdio.h>
#include <stdlib.h>

enum { N_USERS = 150, N_ITEMS = 90, TOP = 5 };

static void check(recsys_status status)
{
    if (status != RECSYS_OK) {
        fprintf(stderr, "%s\n", recsys_last_error());
        exit(EXIT_FAILURE);
    }
}

static recsys_urm *make_ratings(int has_values)
{
    static int64_t offsets[N_USERS + 1];
    static int32_t items[N_USERS * N_ITEMS];
    static float values[N_USERS * N_ITEMS];
    uint32_t random = 1;
    int64_t n_entries = 0;
    for (int32_t user = 0; user < N_USERS; user++) {
        for (int32_t item = 0; item < N_ITEMS; item++) {
            random = random * 1664525 + 1013904223;
            items[n_entries] = item;
            values[n_entries] = (float)(1 + (random >> 16) % 5);
            n_entries += random >> 24 < (user % 3 == item % 3 ? 120 : 20);
        }
        offsets[user + 1] = n_entries;
    }
    recsys_urm *ratings = NULL;
    check(recsys_urm_from_csr(N_USERS, N_ITEMS, offsets, items, has_values ? values : NULL, NULL, &ratings));
    return ratings;
}

static double total(const float *scores, int32_t count)
{
    double sum = 0;
    for (int32_t k = 0; k < count; k++)
        sum += scores[k];
    return sum;
}

/* Frees the predictor. */
static void print_scores(const char *name, recsys_predictor *predictor)
{
    int32_t users[N_USERS], items[N_USERS * TOP], counts[N_USERS];
    float scores[N_USERS * TOP];
    for (int32_t user = 0; user < N_USERS; user++)
        users[user] = user;
    check(recsys_recommend(predictor, N_USERS, users, TOP, NULL, items, scores, counts));
    printf("%s: batch\t%.9g\n", name, total(scores, N_USERS * TOP));
    check(recsys_recommend_for_history(predictor, 7, users, NULL, TOP, NULL, items, scores, counts));
    printf("%s: history\t%.9g\n", name, total(scores, TOP));
    check(recsys_similar_items(predictor, 1, TOP, NULL, items, scores, counts));
    printf("%s: similar\t%.9g\n", name, total(scores, TOP));
    recsys_predictor_free(predictor);
}

static void print_model(const recsys_urm *ratings, int is_slim, const char *text)
{
    recsys_options *options = NULL;
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    recsys_predictor *predictor = NULL;
    check(recsys_options_parse(text, &options));
    check(is_slim ? recsys_slim_fit(ratings, options, &slim) : recsys_mf_fit(ratings, options, &mf));
    check(is_slim ? recsys_predictor_from_slim(slim, ratings, NULL, &predictor)
                  : recsys_predictor_from_mf(mf, ratings, NULL, &predictor));
    print_scores(text, predictor);
    recsys_options_free(options);
    recsys_slim_free(slim);
    recsys_mf_free(mf);
}

int main(void)
{
    recsys_urm *ones = make_ratings(0), *stars = make_ratings(1);
    print_model(ones, 1, "l1=0.1 l2=20 tolerance=1e-6");
    print_model(stars, 1, "l1=1 l2=200 nonnegative=false tolerance=1e-6");
    print_model(stars, 1, "l1=1 l2=200 loss=observed tolerance=1e-6");
    print_model(stars, 1, "solver=knn");
    print_model(ones, 0, "factors=21 l2=5 row_solver=cholesky max_iterations=3");
    print_model(stars, 0, "feedback=explicit factors=6 row_solver=cg max_iterations=3");
    print_model(stars, 0, "feedback=explicit factors=6 solver=gd max_iterations=3");
    recsys_urm_free(ones);
    recsys_urm_free(stars);
    return 0;
}
