#include "elasticnet/trial.h"

#include "elasticnet/costs.h"
#include "elasticnet/descent.h"
#include "elasticnet/gram_count.h"

/* The number of weights settles long before their values do. */
#define TRIAL_TOLERANCE 0.03

/* The saving leaves out what is lost by panels that start on the Gram matrix and give it up. */
#define LEAST_RETURN 2

/* Counts a target's weights, or else its candidates. */
static int32_t count_rows(const rs_panel *panel, int32_t lane, bool only_used)
{
    int32_t count = 0;
    for (const rs_panel_row *row = panel->state.rows; row < panel->state.rows + panel->n_rows; row++)
        count += (int32_t)((only_used ? row->used : row->open) >> lane & 1);
    return count;
}

/* A part of the Gram matrix serves only targets with few enough candidates. */
static bool has_use_for_part(const rs_panel *panel)
{
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        if (count_rows(panel, lane, false) <= rs_gram_block_room(panel->design->gram.size))
            return true;
    return false;
}

static double saving_by_gram(const rs_panel *panel)
{
    const rs_csr *by_item = &panel->design->by_item;
    const double on_residuals = rs_cost_of_sweeps(panel->n_entries, by_item->n_columns);
    double saving = 0;
    for (int32_t lane = 0; lane < panel->targets.count; lane++)
        saving += fmax(on_residuals - rs_cost_of_rounds(count_rows(panel, lane, true), by_item->n_rows), 0);
    return saving / panel->targets.count;
}

recsys_status rs_try_without_gram(rs_panel *panel, rs_descent_rules rules, int64_t n_panels, bool *gram_would_pay)
{
    if (!panel->design->gram.is_whole) {
        *gram_would_pay = has_use_for_part(panel);
        return RECSYS_OK;
    }
    rules.tolerance = TRIAL_TOLERANCE;
    rules.is_last = true;
    rs_descent_report report;
    RS_TRY(rs_descend(panel, &rules, &report));
    *gram_would_pay = (double)n_panels * saving_by_gram(panel) > LEAST_RETURN * rs_cost_of_gram(panel->design);
    return RECSYS_OK;
}
