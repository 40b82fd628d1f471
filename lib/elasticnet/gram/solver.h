/* Solves a panel's targets one by one on the Gram matrix. The cost does not depend on the number of users, but grows
 * with the square of a target's weights, so this wins where users are many or the model is sparse. */
#ifndef RS_ELASTICNET_GRAM_SOLVER_H
#define RS_ELASTICNET_GRAM_SOLVER_H

#include "elasticnet/candidates.h"

/* Builds the design's Gram matrix among `size` items, if a trial on a sample of the targets shows that it would save
 * more than it costs. Every shard makes the same trial, and so the same choice. */
recsys_status rs_gram_build_if_it_pays(rs_design *design, int32_t size, const rs_grouping *grouping,
                                       const rs_panel_rules *panel_rules, rs_solver_rules rules);

/* One thread's scratch memory. */
typedef struct rs_gram_solver rs_gram_solver;

/* For a design whose Gram matrix is built. */
recsys_status rs_gram_solver_new(const rs_design *design, int32_t simd, rs_gram_solver **out);
void rs_gram_solver_free(rs_gram_solver *self);

/* What rs_gram_solver_new takes beyond a few numbers for each item. */
double rs_gram_solver_bytes(const rs_csr *ratings, int32_t gram_size);

/* Turns to a panel that has just been opened. */
void rs_gram_solver_open(rs_gram_solver *self, rs_panel *panel);

/* Solves for the first of `penalties`; the rest are those that the next calls will ask for. Gives up on the panel, and
 * returns false, where rs_solve_by_sweeps would be sooner: its Gram matrix is too dear, or a target has too many
 * weights. */
bool rs_solve_on_gram(rs_gram_solver *self, const rs_solver_rules *rules, int32_t n_points, const rs_penalty *penalties,
                      rs_panel_report *report);

#endif
