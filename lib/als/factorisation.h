/* A fit in progress, which any solver can take further. */
#ifndef RS_ALS_FACTORISATION_H
#define RS_ALS_FACTORISATION_H

#include "als/factors.h"
#include "core/convergence.h"

/* The users or the items, or any block of them. */
typedef struct {
    const rs_csr *ratings; /* a row for each; the columns are the other side's rows */
    rs_factors factors;    /* padded */
    float *weights;        /* each row's w in the penalty */
} rs_side;

typedef struct {
    rs_loss loss; /* with no item_exponent: the ratings come weighted */
    const rs_run *run;
    rs_convergence *convergence;
    double spread;         /* the typical size of what x . y must fit: about 1 for stars */
    rs_csr by_feature;     /* features x items, with values; may be zeroed. The caller's */
    double feature_weight; /* for ALS: how much more an item may owe to its features than to itself */

    rs_side users, items;
    rs_csr by_item;
    float *feature_map; /* once solved, if there are features: for each, its factors and any bias */
    bool is_random;     /* no solver has moved the rows yet */
} rs_factorisation;

/* The caller sets the first six fields and zeroes the rest. Gives every rated row small random factors. Whether or
 * not it fails, rs_factorisation_free must follow. */
recsys_status rs_factorisation_start(rs_factorisation *fit, const rs_csr *ratings, int32_t n_factors);

/* Its two steps, for a caller who has only a block of each side. The second takes one of the fit's sides, with its
 * ratings and factors in place, and starts its row r as a whole fit would start row first_row + r row_step. */
recsys_status rs_factorisation_alloc_rows(const rs_factorisation *fit, int32_t n_rows, int32_t n_factors,
                                          rs_factors *out);
recsys_status rs_factorisation_start_side(rs_factorisation *fit, rs_side *side, int32_t first_row, int32_t row_step);

/* Replaces each rated row r by row map[r] of `from`, which may have another number of factors, plus `noise` times what
 * it was. Where map[r] is -1 or that row is 0, r stays random: two rows of 0 would hold each other there. */
void rs_side_adopt(rs_side *side, const rs_factors *from, const int32_t *map, float noise);

/* Moves the factors out, tight. */
rs_factors rs_side_finish(rs_side *side);

void rs_factorisation_free(rs_factorisation *fit);

#endif
