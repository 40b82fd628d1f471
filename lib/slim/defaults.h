/* The penalties of SLIM (loss=all) where the caller gives none. */
#ifndef RS_SLIM_DEFAULTS_H
#define RS_SLIM_DEFAULTS_H

#include "sparse/csr.h"

/* Settles whichever of the two is NaN, from the scale of the ratings. */
void rs_slim_default_penalties(const rs_csr *ratings, double *l1, double *l2);

#endif
