/* The test entries that an evaluation scores, in the indices of whatever is being scored. */
#ifndef RS_EVALUATE_HELD_OUT_H
#define RS_EVALUATE_HELD_OUT_H

#include <recsys/evaluate.h>

#include "evaluate/settings.h"
#include "sparse/csr.h"
#include "urm/ids.h"

enum { RS_N_COUNTS = RECSYS_COUNT_SHORT_LISTS + 1 };

/* What a recommender knows. */
typedef struct {
    rs_axis users, items;
    const rs_csr *histories;           /* may be NULL */
    const float *popularity;           /* 0 for an item without training entries */
    const recsys_predictor *predictor; /* whose model may know users without a history; may be NULL */
} rs_known;

typedef struct {
    rs_csr entries;      /* a row for each scored user; its items come in no order, and an unknown one is -1 */
    int32_t *users;      /* each row's user, or -1 for an unknown one */
    int32_t *test_users; /* each row's user in the test matrix */
    int32_t n_test_users;
    uint64_t fingerprint; /* equal for equal sets of test entries */
    int64_t counts[RS_N_COUNTS];
} rs_held_out;

rs_known rs_known_to_predictor(const recsys_predictor *predictor);

/* Fails if there is nothing to score. `held_out` starts zeroed, and is to be freed even after a failure. */
recsys_status rs_held_out_find(const rs_known *known, const recsys_urm *test, const rs_evaluation_settings *settings,
                               rs_held_out *held_out);

/* For each row of `held_out`, its own items and then its user's in `candidates`. `out` is as `held_out` above. */
recsys_status rs_held_out_with_candidates(const rs_held_out *held_out, const rs_known *known, const recsys_urm *test,
                                          const recsys_urm *candidates, rs_csr *out);

void rs_held_out_free(rs_held_out *held_out);

#endif
