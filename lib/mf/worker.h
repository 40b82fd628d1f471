/* One worker of a fit by ALS on many machines. */
#ifndef RS_MF_WORKER_H
#define RS_MF_WORKER_H

#include <recsys/als.h>

#include "als/als.h"
#include "mf/settings.h"

/* The call that must come next. */
typedef enum { RS_SUMMARY, RS_START, RS_GRAM, RS_FIXED_ROWS, RS_SOLVE, RS_FINISH, RS_FREE } rs_worker_step;

/* The users or the items. */
typedef struct {
    int32_t *starts; /* of each worker's block */
    rs_csr ratings;  /* a row for each in this worker's block */
    rs_factors all;  /* padded; the fit's side is a window on it */
} rs_worker_side;

struct recsys_als_worker {
    int32_t index, n_workers;
    rs_worker_step next;
    recsys_options *options;
    rs_worker_side sides[2]; /* by recsys_als_side */
    recsys_mf *model;        /* all but its factors and report */
    double *sums;            /* lent to the caller: at first the summary, then each partial Gram matrix */

    rs_mf_settings settings;
    rs_convergence convergence;
    rs_factorisation fit;
    rs_als als;
    bool is_over; /* as all the workers agree; convergence.is_over is only this one's wish */
};

/* Puts this worker's part of the summary in `sums`, and gives the model its ids. */
recsys_status rs_worker_summarise(recsys_als_worker *worker, const recsys_urm *ratings);
int64_t rs_worker_summary_size(const recsys_als_worker *worker);

/* From the total in `sums`: checks that the workers agree, settles the settings, and describes the model. */
recsys_status rs_worker_settle(recsys_als_worker *worker, rs_rating_summary *summary);

#endif
