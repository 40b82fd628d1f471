#include "sparse/gram.h"

#include "core/memory.h"

#include <string.h>

enum { UNROLL = 4 };

recsys_status rs_gram_column_alloc(int32_t n_items, rs_gram_column *out)
{
    rs_gram_column column = {0};
    if (RS_ALLOC(column.items, n_items) != RECSYS_OK || RS_ALLOC(column.values, n_items) != RECSYS_OK ||
        RS_CALLOC(column.sums, n_items) != RECSYS_OK) {
        rs_gram_column_free(&column);
        return RECSYS_ERROR_MEMORY;
    }
    *out = column;
    return RECSYS_OK;
}

void rs_gram_column_free(rs_gram_column *column)
{
    rs_free(column->items);
    rs_free(column->values);
    rs_free(column->sums);
    *column = (rs_gram_column){0};
}

/* sums[items[k]] += weight values[k]. A row's items differ, so several sums are read before any is written. */
static inline void scatter(const int32_t *items, const float *values, int64_t count, float weight, float *sums)
{
    int64_t k = 0;
    for (; k + UNROLL <= count; k += UNROLL) {
        float *cells[UNROLL];
        float totals[UNROLL];
#pragma GCC unroll 4
        for (int i = 0; i < UNROLL; i++) {
            cells[i] = sums + items[k + i];
            totals[i] = *cells[i] + (values ? weight * values[k + i] : weight);
        }
#pragma GCC unroll 4
        for (int i = 0; i < UNROLL; i++)
            *cells[i] = totals[i];
    }
    for (; k < count; k++)
        sums[items[k]] += values ? weight * values[k] : weight;
}

static void add_entries(const rs_csr *matrix, int64_t begin, int64_t end, float weight, float *sums)
{
    if (matrix->values)
        scatter(matrix->columns + begin, matrix->values + begin, end - begin, weight, sums);
    else
        scatter(matrix->columns + begin, NULL, end - begin, weight, sums);
}

/* Moves an item's sum, unless it is zero, to place `count`, and gives the new count. An item met again is zero. */
static inline int32_t take(const rs_gram_column *column, int32_t count, int32_t item)
{
    const float sum = column->sums[item];
    column->sums[item] = 0;
    column->items[count] = item;
    column->values[count] = sum;
    return count + (sum != 0);
}

void rs_gram_combine(const rs_csr *by_user, int32_t n_users, const int32_t *users, const float *weights,
                     rs_gram_column *column)
{
    /* While the entries added are fewer than the items, a list of them finds the sums sooner than a scan. */
    int64_t n_added = 0;
    for (int32_t k = 0; k < n_users; k++) {
        const int64_t begin = by_user->offsets[users[k]];
        const int64_t end = by_user->offsets[users[k] + 1];
        add_entries(by_user, begin, end, weights ? weights[k] : 1, column->sums);
        if (n_added + end - begin < by_user->n_columns)
            memcpy(column->items + n_added, by_user->columns + begin, (size_t)(end - begin) * sizeof *column->items);
        n_added += end - begin;
    }

    int32_t count = 0;
    if (n_added < by_user->n_columns)
        for (int64_t k = 0; k < n_added; k++)
            count = take(column, count, column->items[k]);
    else
        for (int32_t item = 0; item < by_user->n_columns; item++)
            count = take(column, count, item);
    column->count = count;
}

void rs_gram_column_of(const rs_gram *gram, int32_t target, rs_gram_column *column)
{
    const rs_csr *by_item = gram->by_item;
    const int64_t first = by_item->offsets[target];
    rs_gram_combine(gram->by_user, rs_csr_row_length(by_item, target), by_item->columns + first,
                    by_item->values ? by_item->values + first : NULL, column);
}

void rs_gram_add_triangle(const rs_gram *gram, int32_t target, float *sums)
{
    const rs_csr *by_item = gram->by_item;
    for (int64_t k = by_item->offsets[target]; k < by_item->offsets[target + 1]; k++) {
        const int32_t user = by_item->columns[k];
        add_entries(gram->by_user, gram->by_user->offsets[user], rs_csr_find(gram->by_user, user, target) + 1,
                    rs_csr_value(by_item, k), sums);
    }
}

void rs_gram_add_triangle_precisely(const rs_gram *gram, int32_t target, double *sums)
{
    const rs_csr *by_user = gram->by_user;
    const rs_csr *by_item = gram->by_item;
    for (int64_t k = by_item->offsets[target]; k < by_item->offsets[target + 1]; k++) {
        const int32_t user = by_item->columns[k];
        const double weight = rs_csr_value(by_item, k);
        const int64_t last = rs_csr_find(by_user, user, target);
        for (int64_t entry = by_user->offsets[user]; entry <= last; entry++)
            sums[by_user->columns[entry]] += weight * rs_csr_value(by_user, entry);
    }
}

double rs_gram_diagonal(const rs_csr *by_item, int32_t item)
{
    if (!by_item->values)
        return rs_csr_row_length(by_item, item);
    double sum = 0;
    for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++)
        sum += (double)by_item->values[k] * by_item->values[k];
    return sum;
}
