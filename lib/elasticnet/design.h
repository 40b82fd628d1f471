/* The design matrix that every target shares: the ratings R, laid out for coordinate descent. */
#ifndef RS_ELASTICNET_DESIGN_H
#define RS_ELASTICNET_DESIGN_H

#include "core/watch.h"
#include "elasticnet/gram/matrix.h"
#include "elasticnet/problem.h"
#include "kernels/panel.h"
#include "sparse/gram.h"

#include <math.h>

/* An item whose squares add up to less has nothing to give in single precision, and gets no weight. */
#define RS_LEAST_SQUARES 1e-30F

typedef struct {
    uint32_t first;   /* in the padded columns, in strides */
    uint32_t key;     /* as in rs_panel_row */
    float squares;    /* r_i . r_i */
    float scale;      /* the same with outliers clipped: what the tolerance is relative to */
    float n_products; /* that make up its column of R'R: its users' ratings, of any item */
} rs_design_item;

typedef struct {
    const rs_csr *by_user;
    rs_csr by_item;
    float *user_weights;    /* rounded; NULL: ones */
    const float *l2_scales; /* NULL: ones */
    float most_user_weight;
    rs_panel_columns columns;
    rs_design_item *items; /* and one more, whose `first` ends the last column */
    bool has_negative_values;
    double mean_square;  /* of the values, weighted, with outliers clipped */
    double mean_scale;   /* of the items */
    rs_gram_matrix gram; /* only where the fit chooses to build it */
} rs_design;

/* The form of the values decides a panel's width, and whether it can use fixed point. */
rs_value_form rs_value_form_of(const rs_csr *ratings);

static inline int32_t rs_count_of(rs_value_form form, float value)
{
    return form.kind == RS_COUNTS ? (int32_t)(value / form.unit) : 1;
}

/* Borrows the problem's ratings and scales. The caller frees the zeroed `design` whether or not this works. */
recsys_status rs_design_build(const rs_elasticnet_problem *problem, rs_value_form form, rs_watch *watch,
                              rs_design *design);
void rs_design_free(rs_design *design);

static inline rs_gram rs_design_ratings(const rs_design *design)
{
    return (rs_gram){design->by_user, &design->by_item, design->user_weights};
}

static inline float rs_l2_scale(const rs_design *design, int32_t item)
{
    return design->l2_scales ? design->l2_scales[item] : 1;
}

/* An entry of by_item as the sweeps have it. Real values take the root of their user's weight, which is then done with.
 */
static inline float rs_swept_value(const rs_design *design, int64_t entry)
{
    const float value = rs_csr_value(&design->by_item, entry);
    const bool is_scaled = design->user_weights && design->columns.form.kind == RS_REALS;
    return is_scaled ? value * sqrtf(design->user_weights[design->by_item.columns[entry]]) : value;
}

#endif
