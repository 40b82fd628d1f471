#include "sparse/gram.h"

#include "core/memory.h"
#include "sparse/prefetch.h"

#include <string.h>

enum { UNROLL = 4, LONGEST_SUM = 8192, USERS_AHEAD = 8 };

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

/* Some users, each with a factor: values[k] user_weights[users[k]]. Either array may be NULL, for ones. */
typedef struct {
    int32_t count;
    const int32_t *users;
    const float *values, *user_weights;
    int32_t n_following; /* further users in the list, which are only fetched */
} combination;

/* Items mostly come in order, and a rare one has too few users to fetch ahead among: so the next items' follow. */
static combination users_of(const rs_gram *gram, int32_t item)
{
    const rs_csr *by_item = gram->by_item;
    const int64_t first = by_item->offsets[item];
    return (combination){rs_csr_row_length(by_item, item), by_item->columns + first,
                         by_item->values ? by_item->values + first : NULL, gram->user_weights,
                         (int32_t)rs_min(rs_csr_n_entries(by_item) - by_item->offsets[item + 1], USERS_AHEAD + 1)};
}

static inline void add_rows(const rs_csr *by_user, combination x, int32_t first, int32_t end, int32_t last, float *sums)
{
    const int64_t n_listed = (int64_t)x.count + x.n_following;
    for (int32_t k = first; k < end; k++) {
        rs_csr_prefetch_rows(by_user, x.users + k, n_listed - k);
        float factor = x.values ? x.values[k] : 1;
        if (x.user_weights) {
            __builtin_prefetch(x.user_weights + x.users[n_listed - k > USERS_AHEAD ? k + USERS_AHEAD : k]);
            factor *= x.user_weights[x.users[k]];
        }
        add_row(by_user, x.users[k], last, factor, sums);
    }
}

/* Sets the zeroed `sums` to R' x, up to the item `last`. A long sum of floats drifts, so this one starts afresh every
 * LONGEST_SUM users, and keeps the total so far in `scratch`. */
static inline void combine(const rs_csr *by_user, combination x, int32_t last, float *restrict sums,
                           float *restrict scratch)
{
    int32_t first = 0;
    for (; x.count - first > LONGEST_SUM; first += LONGEST_SUM) {
        add_rows(by_user, x, first, first + LONGEST_SUM, last, sums);
        for (int32_t item = 0; item <= last; item++) {
            scratch[item] = (first > 0 ? scratch[item] : 0) + sums[item];
            sums[item] = 0;
        }
    }
    add_rows(by_user, x, first, x.count, last, sums);
    for (int32_t item = 0; first > 0 && item <= last; item++)
        sums[item] += scratch[item];
}

/* Counts the entries of some users, and lists their items while there is room. */
static int64_t list_items(const rs_csr *by_user, int32_t n_users, const int32_t *users, int64_t room, int32_t *items)
{
    int64_t count = 0;
    for (int32_t k = 0; k < n_users; k++) {
        const int32_t length = rs_csr_row_length(by_user, users[k]);
        if (count + length < room)
            memcpy(items + count, by_user->columns + by_user->offsets[users[k]], (size_t)length * sizeof *items);
        count += length;
    }
    return count;
}

static void list_column(const rs_csr *by_user, combination x, rs_gram_column *column)
{
    /* While the entries added are under half the items, a list of them finds the sums sooner than a scan. */
    const int32_t n_items = by_user->n_columns, most_listed = n_items / 2;
    combine(by_user, x, n_items - 1, column->sums, column->values);
    column->work = list_items(by_user, x.count, x.users, most_listed, column->items);
    if (column->work < most_listed) {
        take_sums(column->items, (int32_t)column->work, column->sums, column->values);
        drop_zeros(true, column->values, (int32_t)column->work, column);
    } else {
        drop_zeros(false, column->sums, n_items, column);
        memset(column->sums, 0, (size_t)n_items * sizeof *column->sums);
    }
}

void rs_gram_combine(const rs_csr *by_user, int32_t n_users, const int32_t *users, const float *weights,
                     rs_gram_column *column)
{
    list_column(by_user, (combination){n_users, users, weights}, column);
}

void rs_gram_column_of(const rs_gram *gram, int32_t target, rs_gram_column *column)
{
    list_column(gram->by_user, users_of(gram, target), column);
}

void rs_gram_sum_column(const rs_gram *gram, int32_t target, int32_t last, float *sums, float *scratch)
{
    combine(gram->by_user, users_of(gram, target), last, sums, scratch);
}

void rs_gram_clear_column(const rs_gram *gram, int32_t target, int32_t last, float *sums)
{
    enum { CELLS_IN_THE_TIME_OF_AN_ENTRY = 16 };
    const rs_csr *by_user = gram->by_user;
    const combination x = users_of(gram, target);
    int64_t work = 0;
    for (int32_t k = 0; k < x.count && work <= last; k++)
        work += CELLS_IN_THE_TIME_OF_AN_ENTRY * (int64_t)rs_csr_row_length(by_user, x.users[k]);
    if (work > last) {
        memset(sums, 0, ((size_t)last + 1) * sizeof *sums);
        return;
    }
    for (const int32_t *user = x.users; user < x.users + x.count; user++)
        for (int64_t k = by_user->offsets[*user]; k < by_user->offsets[*user + 1] && by_user->columns[k] <= last; k++)
            sums[by_user->columns[k]] = 0;
}

void rs_gram_add_triangle_precisely(const rs_gram *gram, int32_t target, double *sums)
{
    const rs_csr *by_user = gram->by_user;
    const rs_csr *by_item = gram->by_item;
    for (int64_t k = by_item->offsets[target]; k < by_item->offsets[target + 1]; k++) {
        const int32_t user = by_item->columns[k];
        const double weight = (double)rs_csr_value(by_item, k) * (gram->user_weights ? gram->user_weights[user] : 1);
        const int64_t last = rs_csr_find(by_user, user, target);
        for (int64_t entry = by_user->offsets[user]; entry <= last; entry++)
            sums[by_user->columns[entry]] += weight * rs_csr_value(by_user, entry);
    }
}

void rs_gram_count_products(const rs_csr *by_user, int64_t *n_products)
{
    for (int32_t user = 0; user < by_user->n_rows; user++) {
        const int64_t begin = by_user->offsets[user], end = by_user->offsets[user + 1];
        for (int64_t k = begin; k < end; k++)
            n_products[by_user->columns[k]] += end - begin;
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

double rs_gram_weighted_diagonal(const rs_gram *gram, int32_t item)
{
    if (!gram->user_weights)
        return rs_gram_diagonal(gram->by_item, item);
    const combination x = users_of(gram, item);
    double sum = 0;
    for (int32_t k = 0; k < x.count; k++)
        sum += x.user_weights[x.users[k]] * (x.values ? (double)x.values[k] * x.values[k] : 1);
    return sum;
}
