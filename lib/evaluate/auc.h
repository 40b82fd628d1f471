/* The area under one user's ROC curve. */
#ifndef RS_EVALUATE_AUC_H
#define RS_EVALUATE_AUC_H

#include <stdint.h>

/* The share of (relevant, other) pairs of items in which the relevant one scores higher, a tie counting half.
 * The others are those whose score is not NaN; with none, it is 1/2. A relevant item that is -1 or has a NaN score
 * stands at -infinity. `scratch` has room for `n_relevant`. */
double rs_auc(int32_t n_items, const float *scores, int32_t n_relevant, const int32_t *relevant, float *scratch);

#endif
