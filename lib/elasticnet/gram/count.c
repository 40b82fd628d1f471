/* The lower triangle is counted in bands as wide as a panel, and mirrored a tile at a time.
 *
 * Among the popular items, the *head*, a band is a panel's targets: one pass over a less popular item's ratings gives
 * its products with them all. An item after the head would need too many such passes, and adds up its users' rows. */
#include "elasticnet/gram/count.h"

#include "core/memory.h"
#include "elasticnet/candidates.h"
#include "elasticnet/gram/tuning.h"
#include "elasticnet/sweeps/residuals.h"

#include <string.h>

typedef struct {
    const rs_design *design;
    rs_gram_matrix gram;
    int32_t width, head_size;
    rs_watch *watch;
    rs_panel *panels; /* of each worker */
} counting;

/* The indices from `first` to `end` - 1. */
typedef struct {
    int32_t first, end;
} band;

static band band_at(const rs_design *design, int64_t first)
{
    return (band){(int32_t)first,
                  (int32_t)rs_min(design->gram.size, first + rs_panel_width(design->columns.form.kind))};
}

static double entries_of(const rs_design *design, band rows)
{
    double n_entries = 0;
    for (int32_t index = rows.first; index < rows.end; index++) {
        const rs_design_item *column = &design->items[design->gram.items[index]];
        n_entries += (double)(column[1].first - column->first) * RS_PANEL_STRIDE;
    }
    return n_entries;
}

/* A pass for each band up to its own, and the wiping of its residuals. */
static double cost_in_head(const rs_design *design, band rows)
{
    const int32_t n_passes = rows.first / rs_panel_width(design->columns.form.kind) + 1;
    return rs_cost_of_visits(n_passes * entries_of(design, rows) + design->by_user->n_rows, design->by_user->n_rows);
}

static double cost_in_tail(const rs_design *design, band rows)
{
    double n_products = 0;
    for (int32_t index = rows.first; index < rows.end; index++)
        n_products += design->items[design->gram.items[index]].n_products;
    return rs_cost_of_counting(n_products);
}

static int32_t size_of_head(const rs_design *design)
{
    band rows = band_at(design, 0);
    while (rows.first < rows.end && cost_in_head(design, rows) <= cost_in_tail(design, rows))
        rows = band_at(design, rows.end);
    return rows.first;
}

double rs_cost_of_gram(const rs_design *design)
{
    const int32_t head_size = size_of_head(design);
    const double n_cells = (double)design->gram.size * design->gram.size;
    double cost = n_cells * (double)rs_gram_cell_size(design->gram.is_narrow); /* a visit for each fresh byte */
    for (band rows = band_at(design, 0); rows.first < rows.end; rows = band_at(design, rows.end))
        cost += rows.first < head_size ? cost_in_head(design, rows) : cost_in_tail(design, rows);
    return cost;
}

static void store_cells(rs_gram_matrix gram, int32_t index, band columns, const float *products)
{
    void *row = rs_gram_row(&gram, index);
    if (gram.is_narrow)
        for (int32_t k = 0; k < columns.end - columns.first; k++)
            ((uint16_t *)row + columns.first)[k] = (uint16_t)products[k];
    else
        memcpy((float *)row + columns.first, products, (size_t)(columns.end - columns.first) * sizeof *products);
}

static inline void mirror_cells(rs_gram_matrix gram, band rows, band columns, int64_t cell_size)
{
    char *cells = gram.cells;
    for (int64_t column = columns.first; column < columns.end; column++)
        for (int64_t row = rs_max(rows.first, column + 1); row < rows.end; row++)
            memcpy(cells + (column * gram.stride + row) * cell_size, cells + (row * gram.stride + column) * cell_size,
                   (size_t)cell_size);
}

static void mirror_tile(rs_gram_matrix gram, band rows, band columns)
{
    if (gram.is_narrow)
        mirror_cells(gram, rows, columns, sizeof(uint16_t));
    else
        mirror_cells(gram, rows, columns, sizeof(float));
}

/* The band's columns, from the diagonal down to the end of the head. */
static recsys_status count_head_band(const counting *job, band columns, int32_t worker)
{
    rs_panel *panel = &job->panels[worker];
    panel->targets.count = columns.end - columns.first;
    memcpy(panel->targets.items, job->gram.items + columns.first, (size_t)panel->targets.count * sizeof(int32_t));
    RS_TRY(rs_residuals_hold_targets(panel));
    for (band rows = columns; rows.first < job->head_size; rows = band_at(job->design, rows.end)) {
        if (rs_is_interrupted(job->watch, worker, (int64_t)entries_of(job->design, rows)))
            break;
        float products[RS_PANEL_LANES * RS_PANEL_LANES];
        panel->loops->correlate_rows(&panel->state, rows.first, rows.end - rows.first, products);
        for (int64_t k = 0; k < rows.end - rows.first; k++)
            store_cells(job->gram, rows.first + (int32_t)k, columns, products + k * panel->width);
        mirror_tile(job->gram, rows, columns);
    }
    rs_residuals_sum_squares(panel, true, (double[RS_PANEL_LANES]){0});
    return RECSYS_OK;
}

static void count_tail_row(const counting *job, int32_t index, rs_gram_column *column)
{
    const rs_gram ratings = rs_design_ratings(job->design);
    rs_gram_column_of(&ratings, job->gram.items[index], column);
    float *products = column->sums; /* borrowed, and left zero again */
    for (int32_t k = 0; k < column->count; k++) {
        const int32_t other = job->gram.index_of[column->items[k]];
        if (other >= 0 && other <= index)
            products[other] = column->values[k];
    }
    store_cells(job->gram, index, (band){0, index + 1}, products);
    memset(products, 0, ((size_t)index + 1) * sizeof *products);
}

/* The band's rows, up to the diagonal. */
static void count_tail_band(const counting *job, band rows, int32_t worker)
{
    for (int32_t index = rows.first; index < rows.end; index++) {
        if (rs_is_interrupted(job->watch, worker,
                              (int64_t)job->design->items[job->gram.items[index]].n_products + index))
            return;
        count_tail_row(job, index, &job->panels[worker].correlations);
    }
    for (band columns = band_at(job->design, 0); columns.first < rows.end; columns = band_at(job->design, columns.end))
        mirror_tile(job->gram, rows, columns);
}

static recsys_status count_band(void *context, int64_t task, int32_t worker)
{
    const counting *job = context;
    if (rs_is_interrupted(job->watch, worker, 0))
        return RECSYS_OK;
    rs_panel *panel = &job->panels[worker];
    if (!panel->design) {
        RS_TRY(rs_panel_alloc(job->design, job->watch->run->simd, panel));
        rs_open_these_rows(panel, job->gram.items, job->head_size);
    }
    const band own = band_at(job->design, task * job->width);
    const int64_t cell_size = rs_gram_cell_size(job->gram.is_narrow);
    for (int32_t index = own.first; index < own.end; index++)
        memset((char *)rs_gram_row(&job->gram, index) + job->gram.size * cell_size, 0,
               (size_t)((job->gram.stride - job->gram.size) * cell_size));
    if (own.first < job->head_size)
        return count_head_band(job, own, worker);
    count_tail_band(job, own, worker);
    return RECSYS_OK;
}

recsys_status rs_gram_count(rs_design *design, rs_watch *watch)
{
    const int32_t threads = watch->run->threads;
    rs_gram_matrix *gram = &design->gram;
    gram->cells = rs_alloc((int64_t)gram->size * gram->stride, (size_t)rs_gram_cell_size(gram->is_narrow));
    if (!gram->cells)
        return RECSYS_ERROR_MEMORY;

    counting job = {design, *gram, rs_panel_width(design->columns.form.kind), size_of_head(design), watch};
    RS_TRY(RS_CALLOC(job.panels, threads));
    const recsys_status status = rs_watched_for(watch, threads, rs_blocks(gram->size, job.width), count_band, &job);
    for (int32_t worker = 0; worker < threads; worker++)
        rs_panel_free(&job.panels[worker]);
    rs_free(job.panels);
    return status;
}

/* Looking up a pair costs about a visit. Half the cost of the sweeps must be left for solving. */
static bool is_worth_filling(const rs_panel *panel)
{
    const rs_design *design = panel->design;
    double cost = (double)panel->n_rows * panel->n_rows;
    for (const rs_panel_row *row = panel->state.rows; row < panel->state.rows + panel->n_rows; row++)
        if (design->gram.index_of[row->item] < 0)
            cost += rs_cost_of_counting(design->items[row->item].n_products);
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
