/* model=next_item with no other option, under the usual protocol: it is fitted on all but each user's last two items,
 * and ranks all unseen items for the last one, given all before it. */
#include "support/check.h"
#include "support/real_data.h"

#include <recsys/recsys.h>

#include <stdio.h>

static void check_ndcg(const char *file, const char *options, double least)
{
    recsys_urm *all = NULL, *histories = NULL, *test = NULL, *train = NULL, *validation = NULL;
    assert_ok(recsys_urm_read(real_data_path(file), with("format=adjacency"), &all));
    assert_ok(recsys_urm_split(all, with("method=last_k k=1"), &histories, &test));
    assert_ok(recsys_urm_split(histories, with("method=last_k k=1"), &train, &validation));
    assert_int_equal(recsys_urm_n_entries(test), recsys_urm_n_users(all));

    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_fit(train, with("model=next_item %s", options), &model));
    assert_true(recsys_model_converged(model));
    assert_ok(recsys_predictor_from_model(model, histories, with("threads=auto"), &predictor));
    const double ndcg = score_on(predictor, &(real_split){histories, test}, "ndcg@10");
    printf("%s %s: NDCG@10 %.4f\n", file, options, ndcg);
    assert_true(ndcg >= least);

    recsys_predictor_free(predictor);
    recsys_model_free(model);
    recsys_urm *urms[] = {all, histories, test, train, validation};
    for (int k = 0; k < 5; k++)
        recsys_urm_free(urms[k]);
}

TEST(amazon_beauty)
{
    check_ndcg("amazon-beauty/sequences.txt", "", 0.0540);
}

TEST(amazon_toys)
{
    check_ndcg("amazon-toys/sequences.txt", "", 0.0640);
}

TEST(movielens)
{
    check_ndcg("ml-1m/sequences.txt", "", 0.1650);
    check_ndcg("ml-1m/sequences.txt", "solver=cholesky", 0.1700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amazon_beauty),
        cmocka_unit_test(amazon_toys),
        cmocka_unit_test(movielens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
