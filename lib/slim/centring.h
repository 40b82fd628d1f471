/* SLIM's score has no intercept, so a model of ratings is fitted to what is left of them, r_ui - m_i - b_u, and
 *
 *     score = m_j + b_u + sum_i (r_ui - m_i - b_u) s_ij
 *
 * m_i is the item's mean, and b_u the mean of r_ui - m_i over the history. Both are damped. */
#ifndef RS_SLIM_CENTRING_H
#define RS_SLIM_CENTRING_H

#include "slim/degree.h"

/* Replaces the ratings by their remainders. The caller frees *item_means even after a failure. */
recsys_status rs_centre_ratings(rs_weighted *ratings, rs_run *run, float **item_means);

/* Writes the remainders of one history, and gives b_u. NULL values are ones. */
float rs_centre_history(const float *item_means, int32_t count, const int32_t *items, const float *values,
                        float *remainders);

#endif
