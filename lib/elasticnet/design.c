#include "elasticnet/design.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <string.h>

enum { ITEMS_PER_TASK = 512 };

typedef struct {
    rs_design *design;
    rs_watch *watch;
    double outlier; /* the size from which a value is one */
} packing;

/* Whether the average pair of items shares a user. With less, the targets have too little in common to gain from a wide
 * panel, and too few ratings to bear coarse weights. */
static bool is_dense(const rs_csr *ratings)
{
    double n_pairs = 0;
    for (int32_t user = 0; user < ratings->n_rows; user++)
        n_pairs += (double)rs_csr_row_length(ratings, user) * rs_csr_row_length(ratings, user);
    return n_pairs >= (double)ratings->n_columns * ratings->n_columns;
}

rs_value_form rs_value_form_of(const rs_csr *ratings)
{
    const rs_value_form reals = {RS_REALS, 1, 1};
    if (!ratings->values)
        return (rs_value_form){RS_ONES, 1, 1};
    if (!is_dense(ratings))
        return reals;

    uint32_t halves = 0; /* a bit for each number of them that occurs */
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++) {
        const float twice = 2 * ratings->values[k];
        if (!(twice >= 0 && twice <= 2 * RS_MOST_COUNT) || twice != (float)(int32_t)twice)
            return reals;
        halves |= 1U << (int32_t)twice;
    }
    const int32_t step = halves & 0xAAAAAAAAU ? 1 : 2;
    const int32_t most = (31 - __builtin_clz(halves | 1U << step)) / step;
    return most <= RS_MOST_COUNT ? (rs_value_form){RS_COUNTS, (float)step / 2, most} : reals;
}

/* The strides that each count takes. Other values all come under 1. */
static void count_strides(const rs_csr *by_item, int32_t item, rs_value_form form, int64_t strides[RS_MOST_COUNT + 1])
{
    int64_t entries[RS_MOST_COUNT + 1] = {0};
    if (form.kind == RS_COUNTS)
        for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++)
            entries[rs_count_of(form, by_item->values[k])]++;
    else
        entries[1] = rs_csr_row_length(by_item, item);
    for (int32_t count = 0; count <= form.most; count++)
        strides[count] = rs_blocks(entries[count], RS_PANEL_STRIDE);
}

static int64_t strides_of(const rs_csr *by_item, int32_t item, rs_value_form form)
{
    int64_t strides[RS_MOST_COUNT + 1];
    count_strides(by_item, item, form, strides);
    int64_t total = 0;
    for (int32_t count = 0; count <= form.most; count++)
        total += strides[count];
    return total;
}

static recsys_status alloc_entries(const rs_csr *by_item, int64_t n_strides, rs_panel_columns *columns)
{
    columns->n_users = by_item->n_columns;
    columns->offsets = rs_alloc_whole_pages((n_strides + 1) * RS_PANEL_STRIDE, sizeof *columns->offsets);
    if (!columns->offsets)
        return RECSYS_ERROR_MEMORY;
    /* The first stride of a column is read ahead, even if the last is empty. */
    memset(columns->offsets + n_strides * RS_PANEL_STRIDE, 0, RS_PANEL_STRIDE * sizeof *columns->offsets);
    if (columns->form.kind == RS_COUNTS)
        RS_TRY(RS_ALLOC(columns->counts, n_strides));
    if (columns->form.kind == RS_REALS)
        RS_TRY(RS_ALLOC(columns->values, n_strides * RS_PANEL_STRIDE));
    if (columns->user_weights) {
        RS_TRY(RS_ALLOC(columns->weights, n_strides * RS_PANEL_STRIDE));
        RS_TRY(RS_CALLOC(columns->weighted_zeros, n_strides));
    }
    return RECSYS_OK;
}

static void put_entry(const rs_panel_columns *columns, int64_t entry, int32_t user, float value)
{
    columns->offsets[entry] = (uint32_t)user * RS_OFFSETS_PER_USER;
    if (columns->values)
        columns->values[entry] = value;
    if (columns->weights) {
        const int32_t steps =
            user < columns->n_users ? (int32_t)(columns->user_weights[user] / columns->weight_step) : 0;
        columns->weights[entry] = (int16_t)steps;
        columns->weighted_zeros[entry / RS_PANEL_STRIDE] += steps * (RS_FIXED_ZERO + INT16_MIN);
    }
}

/* Writes an item's key, and its column from the stride `first` on. */
static void put_column(const rs_design *design, int32_t item, int64_t first)
{
    const rs_panel_columns *columns = &design->columns;
    const rs_csr *by_item = &design->by_item;
    const rs_value_form form = columns->form;
    int64_t strides[RS_MOST_COUNT + 1];
    int64_t next[RS_MOST_COUNT + 1] = {0}; /* entry, for each count */
    count_strides(by_item, item, form, strides);
    for (int32_t count = 0; count <= form.most; first += strides[count++]) {
        next[count] = first * RS_PANEL_STRIDE;
        for (int64_t k = 0; columns->counts && k < strides[count]; k++)
            columns->counts[first + k] = count;
    }

    uint32_t key = 0;
    for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++) {
        const int32_t count = rs_count_of(form, rs_csr_value(by_item, k));
        put_entry(columns, next[count]++, by_item->columns[k], rs_swept_value(design, k));
        key += rs_user_key(by_item->columns[k]) * (uint32_t)count;
    }
    design->items[item].key = key;
    for (int32_t count = 0; count <= form.most; count++)
        for (int64_t entry = next[count]; entry % RS_PANEL_STRIDE != 0; entry++)
            put_entry(columns, entry, columns->n_users + (int32_t)(entry % RS_SPARE_USERS), 0);
}

void rs_design_free(rs_design *design)
{
    rs_csr_free(&design->by_item);
    rs_free(design->columns.offsets);
    rs_free(design->columns.values);
    rs_free(design->columns.counts);
    rs_free(design->columns.weights);
    rs_free(design->columns.weighted_zeros);
    rs_free(design->user_weights);
    rs_free(design->items);
    rs_gram_matrix_free(&design->gram);
}

static double clipped_squares(const rs_design *design, int32_t item, double outlier)
{
    const rs_csr *by_item = &design->by_item;
    if (!design->user_weights)
        return rs_csr_clipped_squares(by_item, item, outlier);
    double sum = 0;
    for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++) {
        const double size = fabsf(rs_csr_value(by_item, k));
        sum += design->user_weights[by_item->columns[k]] * (size < outlier ? size * size : outlier * outlier);
    }
    return sum;
}

static recsys_status pack_items(void *context, int64_t task, int32_t worker)
{
    const packing *job = context;
    rs_design *design = job->design;
    const rs_gram ratings = rs_design_ratings(design);
    const int64_t end = rs_min(design->by_item.n_rows, (task + 1) * ITEMS_PER_TASK);
    for (int32_t item = (int32_t)(task * ITEMS_PER_TASK); item < end; item++) {
        design->items[item].squares = (float)rs_gram_weighted_diagonal(&ratings, item);
        design->items[item].scale = (float)clipped_squares(design, item, job->outlier);
        put_column(design, item, design->items[item].first);
        RS_TRY(rs_watch_work(job->watch, worker, rs_csr_row_length(&design->by_item, item)));
    }
    return RECSYS_OK;
}

static recsys_status count_products(rs_design *design)
{
    int64_t *n_products = NULL;
    RS_TRY(RS_CALLOC(n_products, design->by_item.n_rows));
    rs_gram_count_products(design->by_user, n_products);
    for (int32_t item = 0; item < design->by_item.n_rows; item++)
        design->items[item].n_products = (float)n_products[item];
    rs_free(n_products);
    return RECSYS_OK;
}

static recsys_status alloc_columns(rs_design *design)
{
    const rs_csr *by_item = &design->by_item;
    RS_TRY(RS_ALLOC(design->items, (int64_t)by_item->n_rows + 1));
    int64_t n_strides = 0;
    for (int32_t item = 0; item < by_item->n_rows; item++) {
        design->items[item].first = (uint32_t)n_strides;
        n_strides += strides_of(by_item, item, design->columns.form);
    }
    if (n_strides > UINT32_MAX)
        return rs_fail(RECSYS_ERROR_LIMIT, "coordinate descent takes at most 34 billion ratings");
    design->items[by_item->n_rows].first = (uint32_t)n_strides;
    return alloc_entries(by_item, n_strides, &design->columns);
}

static bool has_negative_values(const rs_csr *ratings)
{
    int found = 0;
    for (int64_t k = 0; ratings->values && k < rs_csr_n_entries(ratings); k++)
        found |= ratings->values[k] < 0;
    return found;
}

static recsys_status take_user_weights(const float *weights, rs_design *design)
{
    const int32_t n_users = design->by_user->n_rows;
    design->most_user_weight = 1;
    if (!weights)
        return RECSYS_OK;
    design->user_weights = rs_copy(weights, n_users, sizeof *weights);
    if (!design->user_weights)
        return RECSYS_ERROR_MEMORY;
    design->columns.weight_step = rs_round_user_weights(design->user_weights, n_users);
    design->columns.user_weights = design->columns.form.kind == RS_REALS ? NULL : design->user_weights;
    design->most_user_weight = 0;
    for (int32_t user = 0; user < n_users; user++)
        design->most_user_weight = fmaxf(design->most_user_weight, design->user_weights[user]);
    return RECSYS_OK;
}

recsys_status rs_design_build(const rs_elasticnet_problem *problem, rs_value_form form, rs_watch *watch,
                              rs_design *design)
{
    const rs_csr *ratings = problem->ratings;
    if (ratings->n_rows > RS_MOST_PANEL_USERS)
        return rs_fail(RECSYS_ERROR_LIMIT, "coordinate descent takes at most 536 million users");
    design->l2_scales = problem->l2_scales;
    design->by_user = ratings;
    design->columns.form = form;
    design->has_negative_values = has_negative_values(ratings);
    RS_TRY(take_user_weights(problem->user_weights, design));
    RS_TRY(rs_watched_transpose(watch, ratings, &design->by_item));
    RS_TRY(alloc_columns(design));
    packing job = {design, watch, rs_csr_outlier_size(ratings)};
    RS_TRY(rs_watched_for(watch, watch->run->threads, rs_blocks(ratings->n_columns, ITEMS_PER_TASK), pack_items, &job));
    RS_TRY(count_products(design));

    double scales = 0;
    for (int32_t item = 0; item < ratings->n_columns; item++)
        scales += design->items[item].scale;
    design->mean_square = scales / (double)rs_max(rs_csr_n_entries(ratings), 1);
    design->mean_scale = scales / (double)rs_max(ratings->n_columns, 1);
    return RECSYS_OK;
}
