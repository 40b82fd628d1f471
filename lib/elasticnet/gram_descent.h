/* Solves a panel's targets one by one on the Gram matrix. The cost does not depend on the number of users, but grows
 * with the square of a target's weights, so this wins where users are many or the model is sparse. */
#ifndef RS_ELASTICNET_GRAM_DESCENT_H
#define RS_ELASTICNET_GRAM_DESCENT_H

#include "elasticnet/panel.h"

/* One thread's scratch memory. */
typedef struct rs_gram_descent rs_gram_descent;

/* For a design whose Gram matrix is built. */
recsys_status rs_gram_descent_new(const rs_design *design, int32_t simd, rs_gram_descent **out);
void rs_gram_descent_free(rs_gram_descent *self);

/* What rs_gram_descent_new takes beyond a few numbers for each item. */
double rs_gram_descent_bytes(const rs_csr *ratings, int32_t gram_size);

/* Turns to a panel that has just been opened. */
void rs_gram_descent_open(rs_gram_descent *self, rs_panel *panel);

/* Solves for the first of `penalties`; the rest are those that the next calls will ask for. Gives up on the panel, and
 * returns false, where rs_descend would be sooner: its Gram matrix is too dear, or a target has too many weights. */
bool rs_descend_on_gram(rs_gram_descent *self, const rs_descent_rules *rules, int32_t n_points,
                        const rs_penalty *penalties, rs_descent_report *report);

#endif
