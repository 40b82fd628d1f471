/* A blend, as the predictor sees it. lib/blend makes one, which takes a predictor of each member. */
#ifndef RS_MODEL_BLEND_H
#define RS_MODEL_BLEND_H

#include <recsys/blend.h>

#include "model/model.h"

typedef struct {
    recsys_model *model; /* no blend, and with the blend's items */
    double weight, scale;
} rs_member;

/* One term of a blend's score. */
typedef struct {
    recsys_model *model;
    float factor; /* positive */
} rs_blend_part;

typedef struct {
    recsys_model base;
    int32_t n_members, n_parts;
    int32_t leader; /* the part that has the first member, whose factor is 1 */
    rs_member members[RECSYS_MAX_MEMBERS];
    rs_blend_part parts[RECSYS_MAX_MEMBERS]; /* all the item-item members as one, any of popularity, any of factors */
} rs_blend;

#endif
