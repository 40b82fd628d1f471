/* Predicting each event from its context, the same user's events before it.
 *
 * Event t has an item, a value v_t and its user's weight w_t. Its context x_t holds the value of each earlier event,
 * halved for every `context` events and every `half_life` seconds by which that precedes event t - 1. Likewise z_t
 * holds the later events. With y_tj = v_t if the item is j, and else 0, each target j has the weights s that minimise
 *
 *     1/2 sum_t w_t ((y_tj - x_t . s)^2 + backward (y_tj - z_t . s)^2)  +  1/2 sum_i l2_i s_i^2  +  l1 |s|_1
 *
 * with s_j = 0. The first sum leaves out each user's first event, and the second the last. */
#ifndef RS_SEQUENCE_SEQUENCE_H
#define RS_SEQUENCE_SEQUENCE_H

#include "elasticnet/elasticnet.h"
#include "sparse/assemble.h"

typedef struct {
    rs_elasticnet_problem
        regression;            /* its ratings are each user's events, oldest first; those of value 0 are left out */
    const double *times;       /* of those events, or NULL */
    double context, half_life; /* a half-life of 0 is none */
    double backward;
    rs_penalty penalty;
} rs_sequence_problem;

/* By coordinate descent, each target on the items that best predict it alone. Gives S by rows.
 * O(events x context + items x neighbours^2). */
recsys_status rs_sequence_descend(const rs_sequence_problem *problem, int32_t n_neighbours, const rs_run *run,
                                  rs_csr *weights, rs_elasticnet_report *report);

/* In closed form over all items, with signed weights and no l1. O(events x context + items^3) time, O(items^2) memory.
 */
recsys_status rs_sequence_invert(const rs_sequence_problem *problem, const rs_run *run, rs_csr *weights,
                                 rs_elasticnet_report *report);

#endif
