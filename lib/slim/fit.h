/* The steps that a fit, a path and an update share. */
#ifndef RS_SLIM_FIT_H
#define RS_SLIM_FIT_H

#include "slim/settings.h"

/* What a fit by cd or sgd may be asked besides its settings; knn heeds only `is_target`. Zeroed, it is one fit of every
 * target from no weights. */
typedef struct {
    const rs_csr *start;
    const bool *is_target;       /* for each item; the other columns of the model are left empty */
    const rs_penalty *penalties; /* a path, in place of the settings' l1 and l2... */
    int32_t n_points;            /* ...with this many points, and as many models */
    rs_shard shard;              /* as in rs_elasticnet_problem, and only for loss=all */
    double *objectives;          /* as there too */
} rs_slim_request;

/* Fits with the solver that the settings choose. It does not look at settings->warm_start. */
recsys_status rs_slim_solve(const recsys_urm *ratings, const rs_slim_settings *settings, rs_slim_request request,
                            recsys_slim **out);

/* The same, starting from settings->warm_start if there is one. */
recsys_status rs_slim_solve_warm(const recsys_urm *ratings, const rs_slim_settings *settings, rs_slim_request request,
                                 recsys_slim **out);

#endif
