#include "support/top_ten.h"

#include "core/random.h"
#include "urm/urm.h"

recsys_predictor *fit_and_serve(const recsys_urm *ratings, const recsys_options *fit, const recsys_options *options)
{
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_fit(ratings, fit, &model));
    assert_ok(recsys_predictor_from_model(model, ratings, options, &predictor));
    recsys_model_free(model);
    return predictor;
}

double share_changed(recsys_predictor *a, recsys_predictor *b)
{
    int64_t n_listed = 0, n_kept = 0;
    for (int32_t user = 0; user < recsys_predictor_n_users(a); user++) {
        const int32_t same = recsys_predictor_user_index(b, recsys_predictor_user_id(a, user));
        int32_t before[10], after[10], n_before = 0, n_after = 0;
        assert_ok(recsys_recommend(a, 1, &user, 10, NULL, before, NULL, &n_before));
        assert_ok(recsys_recommend(b, 1, &same, 10, NULL, after, NULL, &n_after));
        n_listed += n_before;
        for (int32_t k = 0; k < n_before * n_after; k++)
            n_kept += strcmp(recsys_predictor_item_id(a, before[k / n_after]),
                             recsys_predictor_item_id(b, after[k % n_after])) == 0;
    }
    recsys_predictor_free(b);
    assert_true(n_listed > 0);
    return 1 - (double)n_kept / (double)n_listed;
}

recsys_urm *with_wild_values(const recsys_urm *ratings, uint64_t seed)
{
    const int64_t n_entries = recsys_urm_n_entries(ratings);
    rs_random random = rs_random_stream(seed, 0);
    recsys_urm *wild = NULL;
    assert_ok(rs_urm_select(ratings, NULL, &wild));
    assert_ok(rs_urm_spell_out_values(wild));
    assert_true(n_entries >= 1000);
    for (int64_t first = 0; first + 1000 <= n_entries; first += 1000)
        wild->ratings.values[first + rs_random_below(&random, 1000)] *= 1000;
    return wild;
}
