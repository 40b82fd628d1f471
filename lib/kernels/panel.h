/* Coordinate descent on a panel: several regressions on the same ratings R, one in each SIMD lane. */
#ifndef RS_KERNELS_PANEL_H
#define RS_KERNELS_PANEL_H

#include "kernels/dispatch.h"

#include <stdbool.h>

/* The time goes on fetching the users' residuals, so a panel has as many lanes as fill a cache line: 16 floats or,
 * where the ratings are ones or small counts, 32 fixed-point numbers. */
enum { RS_PANEL_LANES = 32, RS_REAL_LANES = 16, RS_PANEL_STRIDE = 8 };

/* Enough for half stars. The larger the counts, the coarser the weights must be to keep residuals in range. */
enum { RS_MOST_COUNT = 10 };

typedef enum { RS_ONES, RS_COUNTS, RS_REALS } rs_value_kind;

typedef struct {
    rs_value_kind kind;
    float unit;   /* of a count, such as half a star; else 1 */
    int32_t most; /* the largest count; else 1 */
} rs_value_form;

static inline int32_t rs_panel_width(rs_value_kind kind)
{
    return kind == RS_REALS ? RS_REAL_LANES : RS_PANEL_LANES;
}

/* In fixed point every weight is a multiple of 1 / `one`, so the residuals are too, and updates are exact. A residual
 * of x units is the 16 bits of RS_FIXED_ZERO + x `one`. A user has RS_FIXED_WORDS words: word k has lane k in its low
 * half, and lane k + RS_FIXED_WORDS in its high half. */
enum { RS_FIXED_ZERO = 0xA000, RS_FIXED_WORDS = RS_PANEL_LANES / 2 };
#define RS_FIXED_ZEROS (RS_FIXED_ZERO * 0x10001U)

/* A stride of residuals, each times a user's weight of up to so many steps, adds up within 32 bits. */
enum { RS_MOST_WEIGHT_STEPS = 1 << 12 };

/* One number for each regression. */
typedef struct {
    _Alignas(64) float lane[RS_PANEL_LANES];
} rs_lanes;

static inline double rs_lanes_total(const rs_lanes *lanes)
{
    double sum = 0;
    for (int32_t lane = 0; lane < RS_PANEL_LANES; lane++)
        sum += lanes->lane[lane];
    return sum;
}

/* A residual that leaves its range wraps round, which shows in sum_users key x. The keys are odd and differ, so that
 * wraps do not cancel. */
typedef struct {
    _Alignas(64) uint32_t lane[RS_PANEL_LANES];
} rs_checksums;

static inline uint32_t rs_user_key(int32_t user)
{
    return 2 * (uint32_t)user + 1;
}

/* A user is named by the offset of its line of residuals, in units of 8 bytes: CPUs address that with no arithmetic. */
enum { RS_OFFSETS_PER_USER = 8, RS_SPARE_USERS = 2, RS_MOST_PANEL_USERS = (1 << 29) - RS_SPARE_USERS };

/* The columns of R, end to end. Each is padded to a multiple of RS_PANEL_STRIDE with spare users, from `n_users` on,
 * who take turns so that their updates wait less for each other. Counts are sorted, and padded so that a stride has
 * only one. */
typedef struct {
    int32_t n_users;
    rs_value_form form;
    uint32_t *offsets; /* of each entry's user */
    float *values;     /* for reals: each entry's */
    int32_t *counts;   /* for counts: each stride's */

    /* For ones and counts whose users have weights; else NULL. */
    const float *user_weights;
    float weight_step;
    int16_t *weights;        /* each entry's, in steps */
    int32_t *weighted_zeros; /* each stride's sum of them, times RS_FIXED_ZERO as a signed number */
} rs_panel_columns;

/* An item i that may get a weight. The masks have a bit for each lane. */
typedef struct {
    uint32_t first, n_strides; /* its column r_i, in units of RS_PANEL_STRIDE entries */
    int32_t item;
    uint32_t key;  /* the sum of its users' keys times their counts */
    float squares; /* r_i . r_i */
    float l2_scale;
    /* If it is idle: (l1 - gradient)^2 / curvature in the lane nearest to moving, over that lane's scale. Otherwise
     * minus its share of the last sweep's `steps`, times the square of the number of its weights that moved. */
    float slack;
    float most_correlation; /* with an l1 of this or more, its weights are 0 in every lane */
    uint32_t open;          /* the lanes in which it may have a weight */
    uint32_t used;          /* those in which it has one */
} rs_panel_row;

typedef struct {
    const rs_panel_columns *columns;
    rs_panel_row *rows;
    float *weights;  /* s: rows x width */
    void *residuals; /* r_target - R s: users x width, in floats or fixed point. The spare users' stay 0. */
    float one;       /* in fixed point; 0 for floats */
    bool nonnegative;
    float l1, l2;
    rs_lanes inverse_scale;
    rs_checksums checksums; /* what they should be */
} rs_panel_state;

static inline float rs_row_l2(const rs_panel_state *panel, const rs_panel_row *row)
{
    return panel->l2 * row->l2_scale;
}

enum { RS_ROWS_AHEAD = 12 };

typedef struct {
    const int32_t *order; /* the rows to visit, and then any RS_ROWS_AHEAD more, which are only fetched */
    int32_t count;
    float relaxation; /* each step is this many times the exact one */
    float share;      /* the residuals are taken to be this share of the true ones */
    bool is_dry_run;  /* the steps are added up, but not taken */
} rs_sweep_plan;

/* Each is a sum over the rows of curvature x^2, for x a kind of distance. */
typedef struct {
    rs_lanes steps;    /* from a weight to where its step leads */
    rs_lanes rounding; /* from there to the nearest fixed-point number */
    rs_lanes sizes;    /* from there to 0 */
    int64_t n_moved;   /* weights */
} rs_sweep_sums;

typedef struct {
    /* Minimises along each planned row in turn, and adds to `sums`. */
    void (*sweep)(rs_panel_state *panel, const rs_sweep_plan *plan, rs_sweep_sums *sums);
    /* r_i . residuals for `count` rows from `first` on, into rows x width. */
    void (*correlate_rows)(const rs_panel_state *panel, int32_t first, int32_t count, float *products);
    /* residuals -= R s, for one row. In fixed point it rounds the weights first. */
    void (*subtract_weights)(rs_panel_state *panel, int32_t row);
    /* Moves each weight on by `share` of its last change, but not across 0. `earlier` has the weights before that
     * change, and receives those before this one. */
    void (*extrapolate)(rs_panel_state *panel, int32_t n_rows, float share, float *earlier);
    /* Adds up the squared residuals of `users` (NULL: the first `count`), and zeroes them if `clear`. Returns false if
     * one has wrapped round. */
    bool (*sum_squares)(const rs_panel_state *panel, const int32_t *users, int32_t count, bool clear,
                        double squares[RS_PANEL_LANES]);
} rs_panel_loops;

typedef struct {
    /* Those for the panel's kinds of ratings and residuals, as they now are. */
    const rs_panel_loops *(*loops_for)(const rs_panel_state *panel);
} rs_panel_kernels;

RS_DECLARE_KERNELS(panel)

#endif
