/* fSLIM for many users: the problem of elasticnet/elasticnet.h, with each target fitted on its nearest items alone.
 * Its time follows the co-occurrences and the items x neighbours^2, never the items x ratings. */
#ifndef RS_FSLIM_FSLIM_H
#define RS_FSLIM_FSLIM_H

#include "elasticnet/elasticnet.h"
#include "similarity/similarity.h"

typedef struct {
    rs_similarity similarity;
    int32_t count; /* for each target... */
    double growth; /* ...as rs_grown_top_k varies it */
} rs_neighbours;

/* As rs_elasticnet_path. The problem has no `allowed`. */
recsys_status rs_fslim_path(const rs_elasticnet_problem *problem, rs_neighbours neighbours, int32_t n_points,
                            const rs_penalty *penalties, const rs_run *run, rs_csr *weights,
                            rs_elasticnet_report *reports);

/* Whether that is precise enough, and likely to be quicker than rs_elasticnet_path on the same neighbours. */
recsys_status rs_fslim_is_better(const rs_elasticnet_problem *problem, rs_neighbours neighbours, bool *out);

/* The neighbours that keep a fit within a few times the cost of finding them; 0 if a fit over all items does. */
recsys_status rs_fslim_default_neighbours(const rs_csr *ratings, double growth, int32_t *out);

#endif
