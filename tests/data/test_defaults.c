/* What item-item models give with no options, on data of many shapes. */
#include <recsys/recsys.h>

#include "support/item_models.h"
#include "support/real_data.h"
#include "support/top_ten.h"

#include <stdio.h>

static double ndcg_of(const real_split *split, const char *options, const char *metric)
{
    recsys_predictor *predictor = fit_and_serve(split->train, with("%s", options), NULL);
    const double ndcg = score_on(predictor, split, metric);
    recsys_predictor_free(predictor);
    return ndcg;
}

static recsys_urm *read_part(const char *name, const char *part)
{
    char file[64];
    assert_in_range(snprintf(file, sizeof file, "%s/%s.csv", name, part), 1, sizeof file - 1);
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_read(real_data_path(file), NULL, &urm));
    return urm;
}

TEST(slim_and_knn_on_small_sets)
{
    static const struct {
        const char *name;
        double slim, knn;
    } sets[] = {{"books", 0.0925, 0.0750}, {"playlists", 0.1480}, {"citeulike", 0.2640}, {"steam", 0.3050, 0.2550}};
    for (size_t k = 0; k < sizeof sets / sizeof *sets; k++) {
        real_split split = {read_part(sets[k].name, "train"), read_part(sets[k].name, "test")};
        const double slim = ndcg_of(&split, "model=slim", "ndcg@10"), knn = ndcg_of(&split, "model=knn", "ndcg@10");
        const double popular = ndcg_of(&split, "model=popular", "ndcg@10");
        print_message("%s: SLIM %.4f, item-kNN %.4f, popularity %.4f\n", sets[k].name, slim, knn, popular);
        assert_true(slim >= sets[k].slim);
        assert_true(knn >= sets[k].knn && knn > popular);
        free_split(&split);
    }
}

TEST(slim_on_movielens)
{
    real_split split = load_split("ml-1m-ganmf");
    assert_true(ndcg_of(&split, "model=slim", "ndcg@20") >= 0.4230);
    free_split(&split);
}

/* One of its users has 13,000 books. */
TEST(a_long_history_does_not_square_the_size)
{
    recsys_urm *ratings = NULL, *ones = NULL;
    assert_ok(recsys_urm_read(real_data_path("formats/bx-crlf-comma.csv"), NULL, &ratings));
    assert_ok(recsys_urm_binarize(ratings, 0, &ones));
    assert_int_equal(recsys_urm_n_entries(ones), 60110);
    recsys_slim *model = fit_item_model(ones, NULL);
    print_message("%lld weights\n", (long long)recsys_slim_n_weights(model));
    assert_in_range(8 * recsys_slim_n_weights(model), 1000000, 150000000);
    recsys_slim_free(model);
    recsys_urm_free(ones);
    recsys_urm_free(ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slim_and_knn_on_small_sets),
        cmocka_unit_test(slim_on_movielens),
        cmocka_unit_test(a_long_history_does_not_square_the_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
