#include "elasticnet/panel.h"

#include "core/memory.h"

recsys_status rs_panel_alloc(const rs_design *design, int32_t simd, rs_panel *panel)
{
    const int32_t n_items = design->by_item.n_rows;
    const int32_t n_users = design->columns.n_users;
    panel->design = design;
    panel->kernels = rs_panel_kernels_for(simd);
    panel->width = rs_panel_width(design->columns.form.kind);
    panel->state.columns = &design->columns;
    RS_TRY(RS_ALLOC(panel->state.rows, n_items));
    RS_TRY(RS_ALLOC(panel->state.weights, (int64_t)n_items * panel->width));
    RS_TRY(RS_CALLOC(panel->row_of, n_items));
    RS_TRY(RS_ALLOC(panel->order, (int64_t)n_items + RS_ROWS_AHEAD));
    RS_TRY(RS_ALLOC(panel->busy, (int64_t)n_items + RS_ROWS_AHEAD));
    RS_TRY(RS_ALLOC(panel->users, (int64_t)n_users + 1));
    RS_TRY(RS_CALLOC(panel->user_lanes, n_users));
    RS_TRY(RS_ALLOC(panel->shared_users, n_items));
    return rs_gram_column_alloc(n_items, &panel->correlations);
}

void rs_panel_free(rs_panel *panel)
{
    rs_free(panel->state.rows);
    rs_free(panel->state.weights);
    rs_free(panel->fixed_residuals);
    rs_free(panel->float_residuals);
    rs_free(panel->row_of);
    rs_free(panel->order);
    rs_free(panel->busy);
    rs_free(panel->users);
    rs_free(panel->user_lanes);
    rs_free(panel->shared_users);
    rs_gram_column_free(&panel->correlations);
    *panel = (rs_panel){0};
}

/* The row of `item` if it may have a weight in `lane`, else -1. */
static int32_t row_in_lane(const rs_panel *panel, int32_t item, int32_t lane)
{
    const int32_t index = panel->row_of[item] - 1;
    return index >= 0 && panel->state.rows[index].open >> lane & 1 ? index : -1;
}

void rs_panel_set_weight(rs_panel *panel, int32_t item, int32_t lane, float weight)
{
    panel->is_cold = false;
    const int32_t index = row_in_lane(panel, item, lane);
    if (index < 0 || panel->state.rows[index].squares < RS_LEAST_SQUARES)
        return;
    rs_panel_row *row = &panel->state.rows[index];
    rs_panel_weights(panel, index)[lane] = weight;
    row->used = (row->used & ~(1U << lane)) | (uint32_t)(weight != 0) << lane;
}
