/* The columns of a kNN model's weights. Each holds its item's nearest, whereas a row holds only those items that
 * happened to keep it. They are laid out when first wanted, so that a server which never asks pays no memory. */
#ifndef RS_PREDICT_NEAREST_H
#define RS_PREDICT_NEAREST_H

#include "predict/selection.h"
#include "sparse/csr.h"

enum { RS_UNFILLED, RS_BEING_FILLED, RS_FILLED };

typedef struct {
    rs_csr columns; /* reserved from the start, since a query must not allocate */
    atomic_int state;
} rs_nearest;

/* Selects from one column. Threads may share `nearest`, which starts zeroed but for the room in `columns`. */
void rs_nearest_select(rs_nearest *nearest, const rs_csr *weights, int32_t item, rs_selection *selection);

#endif
