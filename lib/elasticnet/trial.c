#include "elasticnet/trial.h"

#include "elasticnet/costs.h"
#include "elasticnet/descent.h"

/* The number of weights settles long before their values do. */
#define TRIAL_TOLERANCE 0.03

static double saving_by_gram(const rs_panel *panel)
{
    const rs_csr *by_item = &panel->design->by_item;
    const double on_residuals = rs_cost_of_sweeps(panel->n_entries, by_item->n_columns);
    double saving = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++) {
        int32_t n_weights = 0;
        for (int32_t row = 0; row < panel->n_rows; row++)
            n_weights += (int32_t)(panel->state.rows[row].used >> lane & 1);
        saving += fmax(on_residuals - rs_cost_of_rounds(n_weights, by_item->n_rows), 0);
    }
    return saving / panel->targets.count;
}

/* One triangle is counted, and then every cell written. */
static double cost_of_gram(const rs_design *design)
{
    const int32_t n_items = design->by_item.n_rows;
    double n_products = 0;
    for (int32_t item = 0; item < n_items; item++)
        n_products += design->items[item].meetings;
    return rs_cost_of_counting(n_products / 2) + (double)n_items * n_items;
}

recsys_status rs_try_without_gram(rs_panel *panel, rs_descent_rules rules, int32_t gram_size, int64_t n_panels,
                                  bool *gram_would_pay)
{
    const int32_t n_items = panel->design->by_item.n_rows;
    if (gram_size < n_items) { /* such a part serves only panels whose rows the screening has made few */
        *gram_would_pay = panel->n_rows < n_items;
        return RECSYS_OK;
    }
    rules.tolerance = TRIAL_TOLERANCE;
    rules.is_last = true;
    rs_descent_report report;
    RS_TRY(rs_descend(panel, &rules, &report));
    *gram_would_pay = (double)n_panels * saving_by_gram(panel) > cost_of_gram(panel->design);
    return RECSYS_OK;
}
