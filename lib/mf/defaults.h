/* Defaults that follow the data. */
#ifndef RS_MF_DEFAULTS_H
#define RS_MF_DEFAULTS_H

#include "als/loss.h"
#include "mf/summary.h"

/* Settles whichever of the loss's numbers are NaN. Without ratings, those of a typical data set are assumed. */
void rs_mf_default_loss(const rs_rating_summary *ratings, bool is_textbook, rs_loss *loss);

int32_t rs_mf_default_factors(const rs_rating_summary *ratings, const rs_loss *loss);
int32_t rs_mf_most_sampled_factors(const rs_rating_summary *ratings);

/* How many steps of conjugate gradient a row needs in each iteration, and how many cost about as much as solving it. */
int32_t rs_mf_default_cg_steps(const rs_rating_summary *ratings, const rs_loss *loss);
enum { RS_CG_STEPS_PER_CHOLESKY = 16 };

enum { RS_DEFAULT_FEATURE_WEIGHT = 2 };

#endif
