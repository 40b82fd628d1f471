/* Bayesian factorisation of ratings by Gibbs sampling: ALS in which each row is drawn from its posterior, and every
 * penalty is learned. For user u, and likewise for an item,
 *
 *     r_ui        ~  N(mean + b_u + b_i + x_u . y_i,  1 / (tau a_u a_i))
 *     (x_u, b_u)  ~  N(sum_i W_i / sqrt(n_u),  1 / lambda)        over the n_u items that u rated
 *     W_i         ~  N(0,  1 / kappa)
 *
 * So who rated what informs the rows, as in SVD++, and an erratic user or item counts for less. Each side has a lambda
 * and a kappa for its factors, and another for its bias. Features of the items add a second such map to their centres.
 */
#ifndef RS_ALS_GIBBS_H
#define RS_ALS_GIBBS_H

#include "als/factorisation.h"

/* Takes the iterations that fit->convergence allows. Leaves in `fit` the means of the samples after the burn-in: the
 * rows with their learned priors, the mean rating and any map of features. The loss must have biases. An iteration
 * costs O(entries k^2 + rows k^3). */
recsys_status rs_gibbs_fit(rs_factorisation *fit);

/* What it allocates besides the fit, for this many features. */
double rs_gibbs_bytes(double n_rows, double n_entries, double n_features, double stride);

#endif
