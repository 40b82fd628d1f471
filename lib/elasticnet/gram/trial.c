/* Whether the Gram matrix is worth building depends on how many weights the targets get, which a trial shows. */
#include "elasticnet/gram/solver.h"

#include "elasticnet/gram/count.h"
#include "elasticnet/gram/tuning.h"
#include "elasticnet/sweeps/sweeps.h"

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

/* On a panel of sample targets, which stands for `n_panels`. */
static recsys_status try_without_gram(rs_panel *panel, rs_solver_rules rules, int64_t n_panels, bool *gram_would_pay)
{
    if (!panel->design->gram.is_whole) {
        *gram_would_pay = has_use_for_part(panel);
        return RECSYS_OK;
    }
    rules.tolerance = TRIAL_TOLERANCE;
    rules.is_last = true;
    rs_panel_report report;
    RS_TRY(rs_solve_by_sweeps(panel, &rules, &report));
    *gram_would_pay = (double)n_panels * saving_by_gram(panel) > LEAST_RETURN * rs_cost_of_gram(panel->design);
    return RECSYS_OK;
}

recsys_status rs_gram_build_if_it_pays(rs_design *design, int32_t size, const rs_grouping *grouping,
                                       const rs_panel_rules *panel_rules, rs_solver_rules rules)
{
    RS_TRY(rs_gram_matrix_lay_out(rs_design_ratings(design), size, &design->gram));
    const int64_t n_panels = rs_blocks(rs_grouping_n_targets(grouping), rs_panel_width(design->columns.form.kind));
    bool pays = true;
    if (n_panels >= PANELS_FOR_A_TRIAL) {
        const rs_group sample = rs_grouping_sample(grouping);
        rules.random = rs_random_stream(rules.watch->run->seed, sample.items[0]);
        rs_panel panel = {0};
        recsys_status status = rs_panel_alloc(design, rules.watch->run->simd, &panel);
        if (status == RECSYS_OK) {
            rs_panel_open(&panel, &sample, panel_rules);
            status = try_without_gram(&panel, rules, n_panels, &pays);
        }
        rs_panel_free(&panel);
        RS_TRY(status);
    }
    return pays ? rs_gram_count(design, rules.watch) : RECSYS_OK;
}
