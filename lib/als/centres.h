/* Features of the items in ALS. An item's penalty is on its distance from its centre f_i'W, and the map W, which is
 * fitted with the rows, has a penalty too: each feature's row has that of the mean item over `feature_weight`. */
#ifndef RS_ALS_CENTRES_H
#define RS_ALS_CENTRES_H

#include "als/factorisation.h"

/* Zeroed, there are no features. */
typedef struct {
    /* All that the items' penalty is on: the deviation of each from its centre, and then the map. So a change of basis
     * treats them as one side. It has no ratings, and a row's bias is in the column after its factors. */
    rs_side penalised;
    float *bias_penalties; /* of each of those rows */
    double *squares;       /* scratch: a stride */
} rs_centres;

/* Starts from a map of 0. Whether or not this fails, rs_centres_free must follow. */
recsys_status rs_centres_start(const rs_factorisation *fit, rs_centres *centres);
void rs_centres_free(rs_centres *centres);

/* Lowers the penalty by one pass over the map, with the items fixed. */
recsys_status rs_centres_improve(const rs_factorisation *fit, const rs_centres *centres);

recsys_status rs_centres_penalty(const rs_factorisation *fit, const rs_centres *centres, double *penalty);

/* Gives the fit its feature_map. */
recsys_status rs_centres_finish(rs_factorisation *fit, const rs_centres *centres);

#endif
