/* Holds out a test set, fits SLIM, compares it with popularity, and shows some recommendations. */
#include <recsys/recsys.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BAR_WIDTH = 40, SHOWN_USERS = 3, SHOWN_ITEMS = 5 };

static void check(recsys_status status)
{
    if (status != RECSYS_OK) {
        fprintf(stderr, "error: %s\n", recsys_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Redraws the bar on a terminal; a log gets only the full one. */
static int32_t draw_bar(void *context, int64_t done, int64_t total, double objective)
{
    (void)objective;
    static const char full[BAR_WIDTH + 1] = "########################################";
    int *drawn = context;
    const int percent = total > 0 ? (int)(100 * done / total) : 0, is_terminal = isatty(STDOUT_FILENO);
    if (percent > *drawn && (is_terminal || percent == 100)) {
        printf("%sFitting SLIM [%-*.*s] %3d%%", is_terminal ? "\r" : "", BAR_WIDTH, percent * BAR_WIDTH / 100, full,
               percent);
        fflush(stdout);
        *drawn = percent;
    }
    return RECSYS_CONTINUE;
}

static recsys_slim *fit(const recsys_urm *train)
{
    recsys_options *options = NULL;
    recsys_slim *model = NULL;
    int drawn = -1;
    check(recsys_options_parse("", &options));
    check(recsys_options_set_progress(options, draw_bar, &drawn));
    check(recsys_slim_fit(train, options, &model));
    draw_bar(&drawn, 1, 1, 0);
    printf("  %" PRId64 " weights\n", recsys_slim_n_weights(model));
    recsys_options_free(options);
    return model;
}

static recsys_evaluation *score(const char *name, recsys_predictor *predictor, const recsys_urm *test)
{
    recsys_evaluation *evaluation = NULL;
    double recall = 0, ndcg = 0;
    check(recsys_evaluate(predictor, test, NULL, NULL, &evaluation));
    check(recsys_evaluation_metric(evaluation, "recall@10", &recall));
    check(recsys_evaluation_metric(evaluation, "ndcg@10", &ndcg));
    printf("%-10s  %9.4f  %7.4f\n", name, recall, ndcg);
    return evaluation;
}

static void compare(recsys_predictor *slim, recsys_predictor *popular, const recsys_urm *test)
{
    printf("\n%-10s  %9s  %7s\n", "", "recall@10", "NDCG@10");
    recsys_evaluation *ours = score("SLIM", slim, test), *baseline = score("popularity", popular, test);
    double gain = 0, low = 0, high = 0;
    check(recsys_evaluation_compare(ours, baseline, "ndcg@10", 0.95, &gain, &low, &high));
    printf("NDCG gain %+.4f (95%% interval %+.4f to %+.4f) over %" PRId64 " users\n", gain, low, high,
           recsys_evaluation_count(ours, RECSYS_COUNT_USERS));

    const int64_t cold = recsys_evaluation_count(ours, RECSYS_COUNT_COLD_ENTRIES);
    const int64_t irrelevant = recsys_evaluation_count(ours, RECSYS_COUNT_IRRELEVANT_ENTRIES);
    if (cold > 0)
        printf("%" PRId64 " test entries are of items absent from training, and count as misses\n", cold);
    if (irrelevant > 0)
        printf("%" PRId64 " test entries have a value of 0 or less, and are not scored\n", irrelevant);
    recsys_evaluation_free(ours);
    recsys_evaluation_free(baseline);
}

/* Some formats have no ids. */
static void print_name(const char *before, const char *id, int32_t index)
{
    if (id)
        printf("%s%s", before, id);
    else
        printf("%s%" PRId32, before, index);
}

static void print_items(const char *label, const recsys_urm *urm, int32_t count, const int32_t *items)
{
    printf("\n  %s", label);
    for (int32_t k = 0; k < count && k < SHOWN_ITEMS; k++)
        print_name(k > 0 ? ", " : " ", recsys_urm_item_id(urm, items[k]), items[k]);
    if (count > SHOWN_ITEMS)
        printf(" and %" PRId32 " more", count - SHOWN_ITEMS);
}

static void show_users(recsys_predictor *predictor, const recsys_urm *train)
{
    for (int32_t user = 0, shown = 0; user < recsys_urm_n_users(train) && shown < SHOWN_USERS; user++) {
        int32_t rated[SHOWN_ITEMS], items[SHOWN_ITEMS], n_rated = 0, count = 0;
        check(recsys_urm_copy_history(train, user, SHOWN_ITEMS, rated, NULL, &n_rated));
        check(recsys_recommend(predictor, 1, &user, SHOWN_ITEMS, NULL, items, NULL, &count));
        if (n_rated == 0 || count == 0)
            continue;
        print_name("\nUser ", recsys_urm_user_id(train, user), user);
        print_items("has:       ", train, n_rated, rated);
        print_items("might like:", train, count, items);
        printf("\n");
        shown++;
    }
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: recommend RATINGS-FILE [\"READING OPTIONS\"]\n");
        return EXIT_FAILURE;
    }
    recsys_options *reading = NULL, *serving = NULL;
    recsys_urm *ratings = NULL, *train = NULL, *test = NULL;
    check(recsys_options_parse(argc > 2 ? argv[2] : "", &reading));
    check(recsys_urm_read(argv[1], reading, &ratings));
    check(recsys_urm_split(ratings, NULL, &train, &test));
    printf("%" PRId32 " users, %" PRId32 " items, %" PRId64 " entries, of which %" PRId64 " are held out\n",
           recsys_urm_n_users(ratings), recsys_urm_n_items(ratings), recsys_urm_n_entries(ratings),
           recsys_urm_n_entries(test));
    if (recsys_urm_n_skipped(ratings) > 0)
        printf("%" PRId64 " bad rows were skipped\n", recsys_urm_n_skipped(ratings));

    recsys_slim *model = fit(train);
    recsys_predictor *slim = NULL, *popular = NULL;
    check(recsys_options_parse("backfill=true threads=0", &serving));
    check(recsys_predictor_from_slim(model, train, serving, &slim));
    check(recsys_predictor_from_popularity(train, train, serving, &popular));
    compare(slim, popular, test);
    show_users(slim, train);

    recsys_predictor_free(popular);
    recsys_predictor_free(slim);
    recsys_slim_free(model);
    recsys_urm_free(test);
    recsys_urm_free(train);
    recsys_urm_free(ratings);
    recsys_options_free(serving);
    recsys_options_free(reading);
    return EXIT_SUCCESS;
}
