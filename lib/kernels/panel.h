/* Coordinate descent on a panel: RS_PANEL_LANES regressions on the same ratings R, one in each SIMD lane. */
#ifndef RS_KERNELS_PANEL_H
#define RS_KERNELS_PANEL_H

#include "kernels/dispatch.h"

#include <stdbool.h>

enum { RS_PANEL_LANES = 16, RS_PANEL_STRIDE = 8 };

/* One number for each regression: a cache line. */
typedef struct {
    _Alignas(64) float lane[RS_PANEL_LANES];
} rs_lanes;

/* The columns of R, end to end. Each is padded to a multiple of RS_PANEL_STRIDE with the spare user, `n_users`. */
typedef struct {
    int32_t n_users;
    bool is_narrow;
    void *users;   /* uint16_t if is_narrow, else int32_t */
    float *values; /* NULL: all 1 */
} rs_panel_columns;

/* An item i that may get a weight. The masks have a bit for each lane. */
typedef struct {
    int64_t first; /* of its column r_i */
    int32_t length;
    int32_t item;
    float squares; /* r_i . r_i */
    float slack;   /* in the lane nearest to moving: (l1 - gradient)^2 / curvature, over that lane's scale */
    float reach;   /* with an l1 of this or more, its weights are 0 in every lane */
    uint16_t open; /* the lanes in which it may have a weight */
    uint16_t used; /* those in which it has one */
} rs_panel_row;

typedef struct {
    const rs_panel_columns *columns;
    rs_panel_row *rows;
    rs_lanes *weights;   /* s, for each row */
    rs_lanes *residuals; /* r_target - R s, for each user; the spare user's stay 0 */
    rs_lanes inverse_scale;
    float l1, l2;
    bool nonnegative;
} rs_panel_state;

typedef struct {
    const int32_t *order; /* the rows to visit */
    int32_t count;
    float relaxation; /* each step is this many times the exact one */

    /* Positive for a first sweep from s = 0, in which `weights` hold r_i . r_target until they are visited. After a
     * share t of a shuffled sweep, R s should be about t times what it will be at the end, so the step assumes an R s
     * of 1 / (t + caution (1 - t)) times the present one. Without that the first items take the weight of all. */
    float caution;
} rs_sweep_plan;

typedef struct {
    rs_lanes violation; /* sum of (KKT violation)^2 / curvature, over the lane's scale */
    int64_t n_moved;    /* weights */
} rs_sweep_result;

typedef struct {
    /* Minimises along each planned row in turn. */
    void (*sweep)(const rs_panel_state *panel, const rs_sweep_plan *plan, rs_sweep_result *result);
    /* residuals -= r_i step, for row i. */
    void (*subtract)(const rs_panel_state *panel, int32_t row, const rs_lanes *step);
    /* Adds up the squared residuals of `users` (NULL: the first `count`), and zeroes them if `clear`. */
    void (*add_squares)(rs_lanes *residuals, const int32_t *users, int32_t count, bool clear,
                        double sums[RS_PANEL_LANES]);
} rs_panel_kernels;

RS_DECLARE_KERNELS(panel)

#endif
