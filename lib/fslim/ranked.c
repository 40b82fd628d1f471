#include "fslim/ranked.h"

#include "core/memory.h"
#include "core/top_k.h"

#include <math.h>

recsys_status rs_rank_items(const rs_csr *ratings, int32_t **items, int32_t **ranks)
{
    RS_TRY(RS_ALLOC(*items, ratings->n_columns));
    RS_TRY(RS_ALLOC(*ranks, ratings->n_columns));
    float *counts = NULL; /* they stop at 2^24, which is popular enough */
    RS_TRY(RS_CALLOC(counts, ratings->n_columns));
    for (int64_t k = 0, end = rs_csr_n_entries(ratings); k < end; k++)
        counts[ratings->columns[k]]++;
    const recsys_status status = rs_order_by_score(ratings->n_columns, counts, *items);
    rs_free(counts);
    for (int32_t rank = 0; status == RECSYS_OK && rank < ratings->n_columns; rank++)
        (*ranks)[(*items)[rank]] = rank;
    return status;
}

/* Transposing twice sorts each user's row. */
static recsys_status renumber(rs_ranked *self, const rs_csr *ratings, rs_watch *watch)
{
    rs_csr unsorted = *ratings;
    RS_TRY(RS_ALLOC(unsorted.columns, rs_csr_n_entries(ratings)));
    recsys_status status = RECSYS_OK;
    for (int32_t user = 0; status == RECSYS_OK && user < ratings->n_rows; user++) {
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++)
            unsorted.columns[k] = self->ranks[ratings->columns[k]];
        status = rs_watch_work(watch, 0, rs_csr_row_length(ratings, user));
    }
    if (status == RECSYS_OK)
        status = rs_watched_transpose(watch, &unsorted, &self->by_item);
    rs_free(unsorted.columns);
    RS_TRY(status);
    return rs_watched_transpose(watch, &self->by_item, &self->by_user);
}

/* |r_i . r_k| <= sum_u w_u |r_ui| max_k |r_uk|. */
static recsys_status measure_items(rs_ranked *self, rs_watch *watch)
{
    const rs_csr *by_user = &self->by_user, *by_item = &self->by_item;
    const float *weights = self->gram.user_weights;
    float *largest = NULL;
    RS_TRY(RS_CALLOC(largest, by_user->n_rows));
    for (int32_t user = 0; by_user->values && user < by_user->n_rows; user++)
        for (int64_t k = by_user->offsets[user]; k < by_user->offsets[user + 1]; k++)
            largest[user] = fabsf(by_user->values[k]) > largest[user] ? fabsf(by_user->values[k]) : largest[user];
    recsys_status status = RECSYS_OK;
    for (int32_t item = 0; status == RECSYS_OK && item < by_item->n_rows; item++) {
        double squares = 0, bound = 0;
        for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++) {
            const double size = fabsf(rs_csr_value(by_item, k)), weight = weights ? weights[by_item->columns[k]] : 1;
            squares += weight * size * size;
            bound += weight * size * (by_item->values ? largest[by_item->columns[k]] : 1);
        }
        self->squares[item] = (float)squares;
        self->bounds[item] = (float)bound;
        status = rs_watch_work(watch, 0, rs_csr_row_length(by_item, item));
    }
    rs_free(largest);
    return status;
}

recsys_status rs_ranked_init(rs_ranked *self, const rs_csr *ratings, const float *user_weights, rs_watch *watch)
{
    RS_TRY(rs_rank_items(ratings, &self->items, &self->ranks));
    RS_TRY(renumber(self, ratings, watch));
    self->gram = (rs_gram){&self->by_user, &self->by_item, user_weights};
    RS_TRY(RS_ALLOC(self->squares, ratings->n_columns));
    RS_TRY(RS_ALLOC(self->bounds, ratings->n_columns));
    return measure_items(self, watch);
}

void rs_ranked_free(rs_ranked *self)
{
    rs_free(self->items);
    rs_free(self->ranks);
    rs_csr_free(&self->by_user);
    rs_csr_free(&self->by_item);
    rs_free(self->squares);
    rs_free(self->bounds);
}

double rs_ranked_bytes(rs_csr_size size, int32_t threads)
{
    const rs_csr_size by_item = {size.n_columns, size.n_rows, size.n_entries, size.has_values};
    return 32.0 * size.n_columns + 4.0 * size.n_rows +
           fmax(rs_csr_transpose_bytes(size, threads) + rs_csr_bytes(size),
                rs_csr_transpose_bytes(by_item, threads) + rs_csr_bytes(by_item));
}
