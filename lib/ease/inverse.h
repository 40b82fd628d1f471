/* The dense inverse of A = R'WR + diag(l2_i). */
#ifndef RS_EASE_INVERSE_H
#define RS_EASE_INVERSE_H

#include "ease/ease.h"

/* Whether single precision would lose too many digits. Doubles take twice the time, and 8 items^2 bytes besides. */
bool rs_inverse_needs_doubles(const rs_ease_problem *problem);

/* Fills `inverse`, items x items, and adds up the minima of the targets. */
recsys_status rs_invert_gram(const rs_ease_problem *problem, rs_watch *watch, float *inverse, double *objective);

#endif
