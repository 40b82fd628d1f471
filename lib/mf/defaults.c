#include "mf/defaults.h"

#include <math.h>

void rs_mf_default_loss(const rs_rating_summary *ratings, rs_loss *loss)
{
    const rs_rating_summary typical = {1e4, 1e4, 1e6, .variance = 1, .mean_size = 1};
    const rs_rating_summary *r = ratings->n_entries > 0 ? ratings : &typical;
    if (isnan(loss->alpha))
        loss->alpha = loss->is_implicit ? 3 / r->mean_size : 0;
    if (isnan(loss->l2_exponent))
        loss->l2_exponent = loss->is_implicit ? 0 : 0.6;
    if (isnan(loss->l2))
        loss->l2 = loss->is_implicit ? 30 : 15 / pow(160, loss->l2_exponent);
}

int32_t rs_mf_default_factors(const rs_rating_summary *ratings, const rs_loss *loss)
{
    (void)ratings;
    return loss->has_biases ? 63 : 64;
}
