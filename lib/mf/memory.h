/* The memory that a fit of factors takes. */
#ifndef RS_MF_MEMORY_H
#define RS_MF_MEMORY_H

#include "mf/settings.h"

/* Fails, with what the fit would need besides the ratings, if that is over the settings' memory_limit. */
recsys_status rs_mf_require_memory(const rs_csr *ratings, const rs_mf_settings *settings);

#endif
