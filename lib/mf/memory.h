/* The memory that a fit of factors takes. */
#ifndef RS_MF_MEMORY_H
#define RS_MF_MEMORY_H

#include "mf/settings.h"

/* Claims what a fit on ratings of this size needs, as rs_claim_memory does. `for_ratings` is the bytes of its own
 * copies of the ratings. */
recsys_status rs_mf_claim_memory(rs_csr_size ratings, double for_ratings, rs_mf_settings *settings);

#endif
