/* Pairs of popular items are looked up. A rare item's row is counted afresh, which its few users make cheap. */
#include "elasticnet/panel_gram.h"

#include "elasticnet/costs.h"

#include <string.h>

/* Looking up a pair costs about a visit. Half the cost of the sweeps must be left for solving. */
static bool is_worth_filling(const rs_panel *panel)
{
    const rs_design *design = panel->design;
    double cost = (double)panel->n_rows * panel->n_rows;
    for (const rs_panel_row *row = panel->state.rows; row < panel->state.rows + panel->n_rows; row++)
        if (design->gram.index_of[row->item] < 0)
            cost += rs_cost_of_counting(design->items[row->item].meetings);
    return panel->n_rows <= rs_gram_block_room(design->gram.size) &&
           cost <= rs_cost_of_sweeps(panel->n_entries, design->by_user->n_rows) / 2;
}

/* `places` has each row's index in the design's matrix. The cells of rare items are left 0. */
static void look_up_row(const rs_panel *panel, const int32_t *places, int32_t index, const rs_gram_matrix *gram)
{
    float *row = memset(rs_gram_row(gram, index), 0, (size_t)gram->stride * sizeof *row);
    if (places[index] < 0)
        return;
    const float *from = rs_gram_row(&panel->design->gram, places[index]);
    for (int32_t other = 0; other < gram->size; other++)
        row[other] = places[other] < 0 ? 0 : from[places[other]];
}

static void count_row(rs_panel *panel, int32_t index, const rs_gram_matrix *gram)
{
    const rs_gram ratings = rs_design_ratings(panel->design);
    rs_gram_column *column = &panel->correlations;
    rs_gram_column_of(&ratings, panel->state.rows[index].item, column);
    float *cells = gram->cells;
    const int64_t stride = gram->stride;
    for (int32_t k = 0; k < column->count; k++) {
        const int32_t other = panel->row_of[column->items[k]] - 1;
        if (other >= 0)
            cells[index * stride + other] = cells[other * stride + index] = column->values[k];
    }
}

bool rs_panel_gram_fill(rs_panel *panel, rs_gram_matrix *gram)
{
    if (!is_worth_filling(panel))
        return false;
    gram->size = panel->n_rows;
    gram->stride = rs_gram_stride(gram->size);
    int32_t *places = panel->order;
    for (int32_t index = 0; index < gram->size; index++)
        places[index] = panel->design->gram.index_of[panel->state.rows[index].item];
    for (int32_t index = 0; index < gram->size; index++)
        look_up_row(panel, places, index, gram);
    for (int32_t index = 0; index < gram->size; index++)
        if (places[index] < 0)
            count_row(panel, index, gram);
    return true;
}
