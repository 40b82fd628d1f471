/* What making a blend shares with loading one. */
#ifndef RS_BLEND_BLEND_H
#define RS_BLEND_BLEND_H

#include "model/blend.h"

#define RS_LEAST_WEIGHT 1e-6
#define RS_MOST_WEIGHT 1e6
#define RS_LEAST_SCALE 1e-30
#define RS_MOST_SCALE 1e30

extern const rs_model_kind rs_blend_kind;

/* Fails with RECSYS_ERROR_ARGUMENT unless the members can be served together. */
recsys_status rs_blend_check_members(const rs_blend *blend);

/* Makes the parts out of members that have been checked and scaled. O(item-item weights). */
recsys_status rs_blend_make_parts(rs_blend *blend);

/* The treatment of the members that look at a history; raw if none does. */
rs_treatment rs_blend_treatment(const rs_blend *blend);

#endif
