/* What an evaluation keeps of each user, from which every metric follows. */
#ifndef RS_EVALUATE_EVALUATION_H
#define RS_EVALUATE_EVALUATION_H

#include "evaluate/held_out.h"

/* Ranks count from 0. This one is beyond every cut-off. */
enum { RS_UNRANKED = INT32_MAX };

struct recsys_evaluation {
    rs_held_out held_out;

    /* Of lists; otherwise 0 and NULL. */
    int32_t cutoff;
    int32_t *hit_ranks; /* laid out as the held-out entries: each row's ranks of hits, ascending, then RS_UNRANKED */
    _Atomic int32_t *first_ranks; /* each item's best rank in any list */
    double *ideal_dcg;            /* [n] is the DCG of n hits in a row, up to the most that a user could have */
    double *auc;                  /* of each row; NULL unless it was asked for */

    /* Of ratings, summed over each row; otherwise NULL. */
    double *squared_errors, *absolute_errors;
};

/* A handle that holds only its held-out entries so far. */
recsys_status rs_evaluation_new(const rs_known *known, const recsys_urm *test, const rs_evaluation_settings *settings,
                                recsys_evaluation **out);

/* Hands `evaluation` over if `status` is a success, and frees it otherwise. */
recsys_status rs_evaluation_finish(recsys_status status, recsys_evaluation *evaluation, recsys_evaluation **out);

#endif
