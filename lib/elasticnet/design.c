#include "elasticnet/design.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/parallel.h"

enum { ITEMS_PER_TASK = 2048 };

typedef struct {
    rs_design *design;
    double outlier; /* the size from which a value is one */
} packing;

void rs_design_free(rs_design *design)
{
    rs_csr_free(&design->by_item);
    rs_free(design->columns.users);
    rs_free(design->columns.values);
    rs_free(design->columns.keys);
    rs_free(design->items);
    rs_gram_matrix_free(&design->gram);
}

static void put_entry(const rs_panel_columns *columns, int64_t entry, int32_t user, float value)
{
    if (columns->is_narrow)
        ((uint16_t *)columns->users)[entry] = (uint16_t)user;
    else
        ((int32_t *)columns->users)[entry] = user;
    if (columns->values)
        columns->values[entry] = value;
}

static void pack_column(const rs_design *design, int32_t item)
{
    const rs_csr *by_item = &design->by_item;
    int64_t to = (int64_t)design->items[item].first * RS_PANEL_STRIDE;
    uint32_t key = 0;
    int64_t meetings = 0;
    for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++) {
        put_entry(&design->columns, to++, by_item->columns[k], rs_csr_value(by_item, k));
        key += rs_user_key(by_item->columns[k]);
        meetings += rs_csr_row_length(design->by_user, by_item->columns[k]);
    }
    design->items[item].meetings = (float)meetings;
    design->columns.keys[item] = key;
    while (to % RS_PANEL_STRIDE != 0)
        put_entry(&design->columns, to++, design->columns.n_users, 0);
}

static recsys_status pack_items(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const packing *job = context;
    rs_design *design = job->design;
    const int64_t end = rs_min(design->by_item.n_rows, (task + 1) * ITEMS_PER_TASK);
    for (int32_t item = (int32_t)(task * ITEMS_PER_TASK); item < end; item++) {
        design->items[item].squares = (float)rs_gram_diagonal(&design->by_item, item);
        design->items[item].scale = (float)rs_csr_clipped_squares(&design->by_item, item, job->outlier);
        pack_column(design, item);
    }
    return RECSYS_OK;
}

static recsys_status alloc_columns(rs_design *design)
{
    const rs_csr *by_item = &design->by_item;
    RS_TRY(RS_ALLOC(design->items, (int64_t)by_item->n_rows + 1));
    int64_t length = 0;
    for (int32_t item = 0; item < by_item->n_rows; item++) {
        design->items[item].first = (uint32_t)(length / RS_PANEL_STRIDE);
        length += rs_round_up(rs_csr_row_length(by_item, item), RS_PANEL_STRIDE);
    }
    if (length / RS_PANEL_STRIDE > UINT32_MAX)
        return rs_fail(RECSYS_ERROR_LIMIT, "coordinate descent takes at most 34 billion ratings");
    design->items[by_item->n_rows].first = (uint32_t)(length / RS_PANEL_STRIDE);

    rs_panel_columns *columns = &design->columns;
    RS_TRY(RS_ALLOC(columns->keys, by_item->n_rows));
    columns->n_users = by_item->n_columns;
    columns->is_narrow = columns->n_users <= UINT16_MAX;
    columns->users = rs_alloc(length, columns->is_narrow ? sizeof(uint16_t) : sizeof(int32_t));
    if (!columns->users)
        return RECSYS_ERROR_MEMORY;
    return by_item->values ? RS_ALLOC(columns->values, length) : RECSYS_OK;
}

static bool has_negative_values(const rs_csr *ratings)
{
    int found = 0;
    for (int64_t k = 0; ratings->values && k < rs_csr_n_entries(ratings); k++)
        found |= ratings->values[k] < 0;
    return found;
}

recsys_status rs_design_build(const rs_csr *ratings, const rs_checkpoint *checkpoint, rs_design *design)
{
    design->by_user = ratings;
    design->has_negative_values = has_negative_values(ratings);
    RS_TRY(rs_csr_transpose_watched(ratings, checkpoint, &design->by_item));
    RS_TRY(alloc_columns(design));
    packing job = {design, rs_csr_outlier_size(ratings)};
    RS_TRY(rs_parallel_for(checkpoint->run->threads, rs_blocks(ratings->n_columns, ITEMS_PER_TASK), pack_items, &job));

    double scales = 0;
    for (int32_t item = 0; item < ratings->n_columns; item++)
        scales += design->items[item].scale;
    design->mean_square = scales / (double)rs_max(rs_csr_n_entries(ratings), 1);
    design->mean_scale = scales / (double)rs_max(ratings->n_columns, 1);
    return RECSYS_OK;
}

const rs_gram_column *rs_design_correlate(const rs_design *design, int32_t target, rs_gram_column *column)
{
    if (!rs_gram_is_whole(&design->gram)) {
        rs_gram_column_of(&(rs_gram){design->by_user, &design->by_item}, target, column);
        return column;
    }
    const void *row = rs_gram_row(&design->gram, target);
    int32_t count = 0;
    for (int32_t item = 0; item < design->gram.size; item++) {
        column->items[count] = item;
        column->values[count] = rs_gram_cell(design->gram.is_narrow, row, item);
        count += column->values[count] != 0;
    }
    column->count = count;
    return column;
}
