#include "support/item_models.h"

#include "slim/slim.h"
#include "support/check.h"

#include <math.h>

recsys_urm *urm_taking(rs_csr ratings)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_csr(ratings.n_rows, ratings.n_columns, ratings.offsets, ratings.columns, ratings.values,
                                  NULL, &urm));
    rs_csr_free(&ratings);
    return urm;
}

recsys_slim *fit_item_model(const recsys_urm *ratings, const recsys_options *options)
{
    recsys_slim *model = NULL;
    assert_ok(recsys_slim_fit(ratings, options, &model));
    return model;
}

double weight_of(const recsys_slim *model, int32_t item, int32_t target)
{
    const int64_t entry = rs_csr_find(&model->weights, item, target);
    return entry < 0 ? 0 : model->weights.values[entry];
}

void assert_weights_near(const recsys_slim *a, const recsys_slim *b, double margin)
{
    const int32_t n_items = recsys_slim_n_items(a);
    assert_int_equal(recsys_slim_n_items(b), n_items);
    for (int32_t item = 0; item < n_items; item++)
        for (int32_t target = 0; target < n_items; target++)
            assert_near(weight_of(a, item, target), weight_of(b, item, target), margin);
}

void assert_top_k_of(const recsys_slim *pruned, const recsys_slim *whole, int32_t k)
{
    const int32_t n_items = recsys_slim_n_items(whole);
    assert_true(recsys_slim_n_weights(pruned) < recsys_slim_n_weights(whole));
    for (int32_t target = 0; target < n_items; target++)
        for (int32_t item = 0; item < n_items; item++) {
            const double weight = weight_of(whole, item, target);
            int32_t n_before = 0;
            for (int32_t other = 0; other < n_items; other++) {
                const double size = fabs(weight_of(whole, other, target));
                n_before += size > fabs(weight) || (size == fabs(weight) && other < item);
            }
            assert_near(weight_of(pruned, item, target), n_before < k ? weight : 0, 0);
        }
}
