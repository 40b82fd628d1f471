#include "elasticnet/design.h"

#include "core/memory.h"
#include "core/numbers.h"

enum { ITEMS_PER_TASK = 512 };

typedef struct {
    rs_design *design;
    rs_watch *watch;
    double outlier; /* the size from which a value is one */
} packing;

void rs_design_free(rs_design *design)
{
    rs_csr_free(&design->by_item);
    rs_columns_free(&design->columns);
    rs_free(design->items);
    rs_gram_matrix_free(&design->gram);
}

static recsys_status pack_items(void *context, int64_t task, int32_t worker)
{
    const packing *job = context;
    rs_design *design = job->design;
    const int64_t end = rs_min(design->by_item.n_rows, (task + 1) * ITEMS_PER_TASK);
    for (int32_t item = (int32_t)(task * ITEMS_PER_TASK); item < end; item++) {
        design->items[item].squares = (float)rs_gram_diagonal(&design->by_item, item);
        design->items[item].scale = (float)rs_csr_clipped_squares(&design->by_item, item, job->outlier);
        rs_columns_put(&design->columns, &design->by_item, item, design->items[item].first);
        RS_TRY(rs_watch_work(job->watch, worker, rs_csr_row_length(&design->by_item, item)));
    }
    return RECSYS_OK;
}

static recsys_status count_meetings(rs_design *design)
{
    int64_t *reach = NULL;
    RS_TRY(RS_CALLOC(reach, design->by_item.n_rows));
    rs_gram_add_reach(design->by_user, reach);
    for (int32_t item = 0; item < design->by_item.n_rows; item++)
        design->items[item].meetings = (float)reach[item];
    rs_free(reach);
    return RECSYS_OK;
}

static recsys_status alloc_columns(rs_design *design)
{
    const rs_csr *by_item = &design->by_item;
    RS_TRY(RS_ALLOC(design->items, (int64_t)by_item->n_rows + 1));
    int64_t n_strides = 0;
    for (int32_t item = 0; item < by_item->n_rows; item++) {
        design->items[item].first = (uint32_t)n_strides;
        n_strides += rs_column_strides(by_item, item, design->columns.form);
    }
    if (n_strides > UINT32_MAX)
        return rs_fail(RECSYS_ERROR_LIMIT, "coordinate descent takes at most 34 billion ratings");
    design->items[by_item->n_rows].first = (uint32_t)n_strides;
    return rs_columns_alloc(by_item, n_strides, &design->columns);
}

static bool has_negative_values(const rs_csr *ratings)
{
    int found = 0;
    for (int64_t k = 0; ratings->values && k < rs_csr_n_entries(ratings); k++)
        found |= ratings->values[k] < 0;
    return found;
}

static recsys_status transpose(rs_design *design, int32_t threads, rs_watch *watch)
{
    rs_run run = *watch->run;
    run.threads = threads;
    bool stop = false;
    RS_TRY(rs_csr_transpose_watched(design->by_user, &(rs_checkpoint){&run, 0, watch->total, &stop}, &design->by_item));
    watch->is_stopped = stop;
    return RECSYS_OK;
}

recsys_status rs_design_build(const rs_csr *ratings, rs_value_form form, int32_t threads, rs_watch *watch,
                              rs_design *design)
{
    design->by_user = ratings;
    design->columns.form = form;
    design->has_negative_values = has_negative_values(ratings);
    RS_TRY(transpose(design, threads, watch));
    RS_TRY(alloc_columns(design));
    packing job = {design, watch, rs_csr_outlier_size(ratings)};
    RS_TRY(rs_watched_for(watch, threads, rs_blocks(ratings->n_columns, ITEMS_PER_TASK), pack_items, &job));
    RS_TRY(count_meetings(design));

    double scales = 0;
    for (int32_t item = 0; item < ratings->n_columns; item++)
        scales += design->items[item].scale;
    design->mean_square = scales / (double)rs_max(rs_csr_n_entries(ratings), 1);
    design->mean_scale = scales / (double)rs_max(ratings->n_columns, 1);
    return RECSYS_OK;
}
