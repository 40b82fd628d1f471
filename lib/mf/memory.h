/* The memory that a fit of factors takes. */
#ifndef RS_MF_MEMORY_H
#define RS_MF_MEMORY_H

#include "mf/settings.h"

/* Fails, with what a fit on this many users and items would need, if that is over the settings' memory_limit.
 * `for_ratings` is the bytes of its own copies of the ratings. */
recsys_status rs_mf_require_memory(int32_t n_users, int32_t n_items, double for_ratings,
                                   const rs_mf_settings *settings);

#endif
