/* One worker of a fit by ALS on many machines. */
#ifndef RS_MF_WORKER_H
#define RS_MF_WORKER_H

#include <recsys/als.h>

#include "als/als.h"
#include "mf/settings.h"

/* The call that must come next. */
typedef enum { RS_SUMMARY, RS_START, RS_GRAM, RS_FIXED_ROWS, RS_SOLVE, RS_FINISH, RS_FREE } rs_worker_step;

enum { RS_USERS, RS_ITEMS };

/* The users or the items. They are dealt out in turn, since that alone evens out both the rows and the entries: those
 * that came first tend to have the most. Each worker's then lie together, in a block that may end in a spare row. */
typedef struct {
    int32_t count, block_size;
    rs_csr ratings; /* this worker's rows; a column is a place among the other side's blocks, so may pass n_columns */
    rs_factors all; /* every block; the fit's side is a window on this worker's */
} rs_worker_side;

struct recsys_als_worker {
    int32_t index, n_workers;
    rs_worker_step next;
    recsys_options *options;
    rs_worker_side sides[2]; /* by RS_USERS and RS_ITEMS */
    double ratings_bytes;    /* the most that copying and holding those takes */
    recsys_mf *model;        /* all but its factors and report */
    float *item_weights;     /* for the model; may be NULL */
    double *sums;            /* lent to the caller: at first the summary, then each partial Gram matrix */

    rs_mf_settings settings;
    rs_convergence convergence;
    rs_factorisation fit;
    rs_als als;
    bool is_over; /* as all the workers agree; convergence.is_over is only this one's wish */
};

/* Where a user or item lies among the blocks. */
static inline int32_t rs_worker_place(const recsys_als_worker *worker, const rs_worker_side *side, int32_t row)
{
    return row % worker->n_workers * side->block_size + row / worker->n_workers;
}

/* Puts this worker's part of the summary in `sums`, and gives the model its ids. */
recsys_status rs_worker_summarise(recsys_als_worker *worker, const recsys_urm *ratings);
int64_t rs_worker_summary_size(const recsys_als_worker *worker);

/* From the total in `sums`: checks that the workers agree, settles the settings, and describes the model. */
recsys_status rs_worker_settle(recsys_als_worker *worker, rs_rating_summary *summary);

/* Then, under an item_exponent, finds the items' weights and multiplies this worker's values by them. */
recsys_status rs_worker_weigh_items(recsys_als_worker *worker);

#endif
