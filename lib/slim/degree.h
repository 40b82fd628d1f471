/* Weighting by degree. With d_u and d_i the numbers of entries of a user and an item, each over its mean:
 *
 *     a user counts for d_u^-user_exponent,  the L2 penalty on s_ij for d_i^l2_exponent,
 *     and after the fit  s_ij *= d_i^source_exponent d_j^-target_exponent.
 *
 * A user with over max_history entries is left out, also from the degrees: such a history says little about any pair
 * of its items, and costs the square of its length. */
#ifndef RS_SLIM_DEGREE_H
#define RS_SLIM_DEGREE_H

#include "core/run.h"
#include "sparse/csr.h"

/* Zeroed, it changes nothing. */
typedef struct {
    double user_exponent, l2_exponent, source_exponent, target_exponent;
    int32_t max_history; /* 0 is no limit */
} rs_weighting;

/* An algorithm's defaults, less max_history. Lists gain from favouring rare items, but less where items have hundreds
 * of entries. Where most have one or two, what they share is mostly chance, and popular items are the better bet. */
typedef struct {
    rs_weighting usual;
    const rs_weighting *thin, *dense; /* NULL: as usual */
} rs_default_weighting;

#define RS_KNN_WEIGHTING_NAMES "user_exponent|target_exponent|max_history"
#define RS_WEIGHTING_NAMES "l2_exponent|source_exponent|" RS_KNN_WEIGHTING_NAMES

/* A weighting, applied to one matrix. The arrays are NULL where the exponent is 0. */
typedef struct {
    const rs_csr *ratings;                           /* without the long histories */
    float *user_weights, *l2_scales, *source_scales; /* for the solver */
    float *target_scales;

    rs_csr kept;
} rs_weighted;

/* Fills in a zeroed struct, which must be freed even if this fails, and counts its memory against the run's. */
recsys_status rs_weighted_init(rs_weighted *self, const rs_csr *ratings, const rs_weighting *weighting, rs_run *run);
void rs_weighted_free(rs_weighted *self);

/* The solver has scaled the sources, since top_k depends on them. This scales the targets. */
void rs_weighted_scale_targets(const rs_weighted *self, rs_csr *weights);

/* Takes a model's weights back to what was fitted, for a warm start. */
void rs_weighted_unscale(const rs_weighted *self, rs_csr *weights);

/* Of the users with at most `max_history` entries, and their items: a matrix that is indexed by raw ids may be mostly
 * empty columns. */
recsys_status rs_entries_per_item(const rs_csr *ratings, int32_t max_history, double *per_item);

recsys_status rs_weighting_by_default(const rs_csr *ratings, const rs_default_weighting *defaults, rs_weighting *out);

#endif
