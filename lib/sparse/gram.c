#include "sparse/gram.h"

#include "core/memory.h"
#include "sparse/prefetch.h"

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

/* sums[items[k]] += weight values[k], up to the item `last`. A row's items differ, so several sums are read before any
 * is written. */
static inline void scatter(const int32_t *items, const float *values, int64_t count, int32_t last, float weight,
                           float *sums)
{
    int64_t k = 0;
    for (; k + UNROLL <= count && items[k + UNROLL - 1] <= last; k += UNROLL) {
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
    for (; k < count && items[k] <= last; k++)
        sums[items[k]] += values ? weight * values[k] : weight;
}

static inline void add_row(const rs_csr *matrix, int32_t row, int32_t last, float weight, float *sums)
{
    const int64_t begin = matrix->offsets[row], count = rs_csr_row_length(matrix, row);
    if (matrix->values)
        scatter(matrix->columns + begin, matrix->values + begin, count, last, weight, sums);
    else
        scatter(matrix->columns + begin, NULL, count, last, weight, sums);
}

/* Moves the sums of the first `count` listed items to the values. An item that is listed again gets zero. */
static void take_sums(const int32_t *restrict items, int32_t count, float *restrict sums, float *restrict values)
{
    for (int32_t k = 0; k < count; k++) {
        values[k] = sums[items[k]];
        sums[items[k]] = 0;
    }
}

/* Lists the `count` sums that are not zero. They belong to the items listed so far, or else to every item. */
static inline void drop_zeros(bool are_listed, const float *sums, int32_t count, rs_gram_column *column)
{
    int32_t *items = column->items;
    float *values = column->values;
    int64_t n_kept = 0;
#pragma GCC unroll 4
    for (int32_t k = 0; k < count; k++) {
        uint32_t bits = 0; /* an integer test is quicker, and a sum that starts at +0 never becomes -0 */
        memcpy(&bits, &sums[k], sizeof bits);
        memcpy(&values[n_kept], &bits, sizeof bits);
        items[n_kept] = are_listed ? items[k] : k;
        n_kept += bits != 0;
    }
    column->count = (int32_t)n_kept;
}

void rs_gram_combine(const rs_csr *by_user, int32_t n_users, const int32_t *users, const float *weights,
                     rs_gram_column *column)
{
    /* While the entries added are under half the items, a list of them finds the sums sooner than a scan. */
    const int32_t n_items = by_user->n_columns, most_listed = n_items / 2;
    int32_t *items = column->items;
    int64_t n_listed = 0;
    for (int32_t k = 0; k < n_users; k++) {
        rs_csr_prefetch_rows(by_user, users + k, n_users - k);
        const int64_t begin = by_user->offsets[users[k]];
        const int64_t end = by_user->offsets[users[k] + 1];
        add_row(by_user, users[k], INT32_MAX, weights ? weights[k] : 1, column->sums);
        if (n_listed + end - begin < most_listed)
            memcpy(items + n_listed, by_user->columns + begin, (size_t)(end - begin) * sizeof *items);
        n_listed += end - begin;
    }
    column->work = n_listed;
    if (n_listed < most_listed) {
        take_sums(items, (int32_t)n_listed, column->sums, column->values);
        drop_zeros(true, column->values, (int32_t)n_listed, column);
    } else {
        drop_zeros(false, column->sums, n_items, column);
        memset(column->sums, 0, (size_t)n_items * sizeof *column->sums);
    }
}

void rs_gram_column_of(const rs_gram *gram, int32_t target, rs_gram_column *column)
{
    const rs_csr *by_item = gram->by_item;
    const int64_t first = by_item->offsets[target];
    rs_gram_combine(gram->by_user, rs_csr_row_length(by_item, target), by_item->columns + first,
                    by_item->values ? by_item->values + first : NULL, column);
}

static inline void add_column(const rs_gram *gram, int32_t target, int32_t last, float *sums)
{
    const rs_csr *by_item = gram->by_item;
    const int64_t end = by_item->offsets[target + 1];
    for (int64_t k = by_item->offsets[target]; k < end; k++) {
        rs_csr_prefetch_rows(gram->by_user, by_item->columns + k, (int32_t)(end - k));
        add_row(gram->by_user, by_item->columns[k], last, rs_csr_value(by_item, k), sums);
    }
}

void rs_gram_add_column(const rs_gram *gram, int32_t target, float *sums)
{
    add_column(gram, target, INT32_MAX, sums);
}

void rs_gram_add_triangle(const rs_gram *gram, int32_t target, float *sums)
{
    add_column(gram, target, target, sums);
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

void rs_gram_add_reach(const rs_csr *by_user, int64_t *reach)
{
    for (int32_t user = 0; user < by_user->n_rows; user++) {
        const int64_t begin = by_user->offsets[user], end = by_user->offsets[user + 1];
        for (int64_t k = begin; k < end; k++)
            reach[by_user->columns[k]] += end - begin;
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
