/* The constants were chosen on validation parts of several public data sets. */
#include "mf/defaults.h"

#include "core/numbers.h"

#include <math.h>

static double entries_per_row(const rs_rating_summary *ratings)
{
    return 2 * ratings->n_entries / (ratings->n_rated_users + ratings->n_rated_items);
}

static double entries_per_item(const rs_rating_summary *ratings)
{
    return ratings->n_entries / ratings->n_rated_items;
}

/* The sparser the data, the more a rated cell must weigh against the unrated ones. */
static double default_alpha(const rs_rating_summary *ratings)
{
    const double density = ratings->n_entries / (ratings->n_rated_users * ratings->n_rated_items);
    return 0.15 * pow(density, -0.7) / (ratings->mean_size > 0 ? ratings->mean_size : 1);
}

/* A penalty removes the factors whose singular values are below it. Those of pure noise reach about its standard
 * deviation times the square root of a row's entries, so that is where a typical row's penalty is put. Short
 * rows need up to twice as much. */
static double explicit_l2(const rs_rating_summary *ratings, double exponent)
{
    const double noise = ratings->variance > 0 ? sqrt(ratings->variance) : 0.1 * ratings->mean_size;
    const double n = entries_per_row(ratings);
    return (1 + 5 / (n + 3)) * noise * pow(n, 0.5 - exponent);
}

/* The noise of the longest rows stands highest, so it takes more to remove where a few users and items have most of the
 * entries. So it does where rows are very short, and where most items have only one entry. */
static double noise_multiple(const rs_rating_summary *ratings)
{
    const double for_skew = fmin(pow(ratings->skew / 2.8, 1.3), 4), for_length = fmin(10 / entries_per_row(ratings), 3);
    return fmax(fmax(for_skew, for_length), 0.8) * (1 + 0.8 * rs_ramp(entries_per_item(ratings), 1.9, 1.4));
}

/* As for ratings, with the entries weighted by their confidence. The factors can trade size between the two sides, so
 * what counts is the geometric mean of a user's and an item's penalty. A tiny matrix has no singular value that stands
 * above the noise, and would lose every factor: so the penalty is at most half of what the largest should reach. */
static double implicit_l2(const rs_rating_summary *ratings, double alpha, double exponent)
{
    const double weight = alpha * ratings->mean_size, total = weight * ratings->n_entries;
    const double per_user = ratings->n_items + total / ratings->n_rated_users;
    const double per_item = ratings->n_users + total / ratings->n_rated_items;
    const double noise = 2.6 * noise_multiple(ratings) * sqrt(entries_per_row(ratings) * (1 + weight));
    const double largest = (1 + weight) * ratings->n_entries / sqrt(ratings->n_rated_users * ratings->n_rated_items);
    return fmin(noise, sqrt(ratings->skew) * largest / 2) / pow(per_user * per_item, exponent / 2);
}

void rs_mf_default_loss(const rs_rating_summary *ratings, bool is_textbook, rs_loss *loss)
{
    static const rs_rating_summary typical = {1e4, 1e4, 1e6, 1e4, 1e4, .skew = 2.8, .variance = 1, .mean_size = 1};
    const rs_rating_summary *known = ratings->n_entries > 0 ? ratings : &typical;
    if (isnan(loss->bias_l2))
        loss->bias_l2 = loss->has_biases && !is_textbook ? 3 : 0;
    if (isnan(loss->item_exponent)) /* with only an entry or two, a rare item's are mostly chance */
        loss->item_exponent = loss->is_implicit && !is_textbook ? 0.3 * rs_ramp(entries_per_item(known), 2, 3.5) : 0;
    if (isnan(loss->alpha))
        loss->alpha = loss->is_implicit ? default_alpha(known) : 0;
    if (isnan(loss->l2_exponent))
        loss->l2_exponent = loss->is_implicit ? 1 : 0.65;
    if (isnan(loss->l2))
        loss->l2 = loss->is_implicit ? implicit_l2(known, loss->alpha, loss->l2_exponent)
                                     : explicit_l2(known, loss->l2_exponent);
}

/* With the bias, a row fills whole SIMD vectors. Few ratings support few factors, and no matrix more than its rank. */
int32_t rs_mf_default_factors(const rs_rating_summary *ratings, const rs_loss *loss)
{
    const double useful = fmin(sqrt(ratings->n_entries), fmin(ratings->n_rated_users, ratings->n_rated_items));
    int32_t width = 8;
    while (width < 128 && 2 * width <= useful)
        width *= 2;
    return width - loss->has_biases;
}

/* A sample costs the square of the factors for each entry, and short rows gain nothing from many. */
int32_t rs_mf_most_sampled_factors(const rs_rating_summary *ratings)
{
    return entries_per_row(ratings) >= 32 ? 31 : 15;
}

/* Rows are ill-conditioned where confidences are large, or where the factors must carry the mean rating. */
int32_t rs_mf_default_cg_steps(const rs_rating_summary *ratings, const rs_loss *loss)
{
    if (!loss->is_implicit)
        return loss->has_biases ? 2 : 4;
    return (int32_t)fmin(fmax(sqrt(loss->alpha * ratings->mean_size) / 4, 2), RS_CG_STEPS_PER_CHOLESKY);
}
