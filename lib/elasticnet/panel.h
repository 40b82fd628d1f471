/* One thread's panel: a group of targets, the items that may predict them, their weights and residuals. */
#ifndef RS_ELASTICNET_PANEL_H
#define RS_ELASTICNET_PANEL_H

#include "elasticnet/design.h"
#include "elasticnet/stopping.h"
#include "sparse/grouping.h"

_Static_assert((int)RS_LARGEST_GROUP == (int)RS_PANEL_LANES, "a group of targets fills a panel");

/* The lanes whose targets share users with an item. */
typedef struct {
    uint32_t one_or_more, two_or_more;
} rs_shared_users;

typedef struct {
    rs_panel_state state;
    const rs_design *design;
    const rs_panel_kernels *kernels;
    const rs_panel_loops *loops; /* while it has residuals */
    int32_t width;               /* lanes in a row of weights */
    rs_group targets;
    int32_t n_rows;
    int32_t n_wiped;   /* the rows from n_rows up to here are all zero */
    int64_t n_entries; /* in the columns of the rows */
    bool is_cold;      /* the weights are all 0, and no sweep has seen them */

    bool has_residuals;
    float share; /* of the targets that is in them */
    uint32_t *fixed_residuals;
    float *float_residuals;

    /* What the descent learnt at the earlier points of a path; 0 at the first. */
    double known_rate;
    float first_resting_slack;

    int32_t *row_of; /* each item's row plus 1, or 0 */
    int32_t *order;  /* room to list every row */
    int32_t *busy;   /* the same */
    rs_gram_column correlations;

    /* A panel with few entries lists the users that it reaches, so that its cost does not depend on all of them. */
    int32_t *users;
    int32_t n_users; /* -1: not listed */

    uint32_t *user_lanes;          /* scratch, all zero between uses */
    rs_shared_users *shared_users; /* scratch, for each item */
} rs_panel;

/* The caller frees the zeroed `panel` whether or not this works. */
recsys_status rs_panel_alloc(const rs_design *design, int32_t simd, rs_panel *panel);
void rs_panel_free(rs_panel *panel);

/* Only while there are no residuals. An item that may not have a weight in `lane` is passed over. */
void rs_panel_set_weight(rs_panel *panel, int32_t item, int32_t lane, float weight);

static inline float *rs_panel_weights(const rs_panel *panel, int32_t row)
{
    return panel->state.weights + (int64_t)row * panel->width;
}

/* Marks an item's users with `lanes`, and lists those that had no mark. The caller wipes the marks. */
static inline void rs_panel_list_users(rs_panel *panel, int32_t item, uint32_t lanes)
{
    const rs_csr by_item = panel->design->by_item;
    int32_t n_users = panel->n_users;
    for (int64_t k = by_item.offsets[item], end = by_item.offsets[item + 1]; k < end; k++) {
        const int32_t user = by_item.columns[k];
        const uint32_t marks = panel->user_lanes[user];
        panel->users[n_users] = user;
        n_users += marks == 0;
        panel->user_lanes[user] = marks | lanes;
    }
    panel->n_users = n_users;
}

/* Whether R >= 0 and s >= 0. */
static inline bool rs_panel_is_nonnegative(const rs_panel *panel)
{
    return panel->state.nonnegative && !panel->design->has_negative_values;
}

#endif
