#include "ease/neighbourhood.h"

#include "kernels/prune.h"

#include <string.h>

recsys_status rs_neighbourhood_init(rs_neighbourhood *self, const rs_item_pool *pool)
{
    const int32_t n_items = pool->factor->n_rows;
    RS_TRY(RS_ALLOC(self->items, pool->max_items));
    RS_TRY(RS_ALLOC(self->place_of, n_items));
    memset(self->place_of, -1, (size_t)n_items * sizeof *self->place_of);
    RS_TRY(RS_CALLOC(self->is_chosen, n_items));
    RS_TRY(rs_csr_alloc(pool->max_items, 0, rs_csr_n_entries(pool->factor) + 1, true, &self->factor));
    self->factor.n_rows = 0;
    return rs_gram_column_alloc(n_items, &self->related);
}

void rs_neighbourhood_free(rs_neighbourhood *self)
{
    rs_free(self->items);
    rs_free(self->place_of);
    rs_free(self->is_chosen);
    rs_csr_free(&self->factor);
    rs_gram_column_free(&self->related);
    rs_free(self->users);
    rs_free(self->weights);
}

/* Each item's correlations with the targets, added up. */
static recsys_status correlate(rs_neighbourhood *self, const rs_item_pool *pool, const rs_group *targets)
{
    const rs_csr *by_item = pool->ratings.by_item;
    int64_t count = 0;
    for (const int32_t *target = targets->items; target < targets->items + targets->count; target++) {
        const int64_t room = count + rs_csr_row_length(by_item, *target);
        if (room > INT32_MAX)
            break;
        RS_TRY(rs_reserve(&self->users, &self->users_capacity, room, sizeof *self->users));
        RS_TRY(rs_reserve(&self->weights, &self->weights_capacity, room, sizeof *self->weights));
        for (int64_t k = by_item->offsets[*target]; k < by_item->offsets[*target + 1]; k++) {
            self->users[count] = by_item->columns[k];
            self->weights[count++] = rs_csr_value(by_item, k) * pool->scales[*target];
        }
    }
    rs_gram_combine(pool->ratings.by_user, (int32_t)count, self->users, self->weights, &self->related);
    for (int32_t k = 0; k < self->related.count; k++)
        self->related.values[k] *= pool->scales[self->related.items[k]];
    return RECSYS_OK;
}

static recsys_status choose_items(rs_neighbourhood *self, const rs_item_pool *pool, const rs_group *targets)
{
    const int32_t n_items = pool->factor->n_rows;
    if (pool->max_items == n_items) {
        memset(self->is_chosen, true, (size_t)n_items);
        return RECSYS_OK;
    }
    RS_TRY(correlate(self, pool, targets));
    const rs_gram_column *related = &self->related;
    const rs_prune_kernels *prune = rs_prune_kernels_for(pool->simd);
    const int32_t count = prune->keep_largest(related->items, related->values, related->count, pool->max_items);
    for (int32_t k = 0; k < count; k++)
        self->is_chosen[pool->row_of[related->items[k]]] = true;
    return RECSYS_OK;
}

/* Gives the chosen items their places, in the order of elimination. They may be few, so memchr finds them. */
static void place_items(rs_neighbourhood *self, const rs_csr *whole)
{
    for (int32_t place = 0; place < self->factor.n_rows; place++)
        self->place_of[self->items[place]] = -1;
    int32_t n_chosen = 0;
    const bool *end = self->is_chosen + whole->n_rows;
    for (bool *at = self->is_chosen; (at = memchr(at, true, (size_t)(end - at))); *at++ = false) {
        const int32_t item = whole->columns[whole->offsets[at - self->is_chosen]];
        self->place_of[item] = n_chosen;
        self->items[n_chosen++] = item;
    }
    self->factor.n_rows = self->factor.n_columns = n_chosen;
}

/* Any rows and columns of a triangular factor are again one, so they still make a preconditioner. */
static void cut_factor(const rs_neighbourhood *self, const rs_item_pool *pool)
{
    const rs_csr *whole = pool->factor;
    const rs_csr part = self->factor;
    int64_t count = 0;
    for (int32_t place = 0; place < part.n_rows; place++) {
        const int32_t row = pool->row_of[self->items[place]];
        for (int64_t k = whole->offsets[row]; k < whole->offsets[row + 1]; k++) {
            const int32_t column = self->place_of[whole->columns[k]];
            part.columns[count] = column;
            part.values[count] = whole->values[k];
            count += column >= 0;
        }
        part.offsets[place + 1] = count;
    }
}

recsys_status rs_neighbourhood_find(rs_neighbourhood *self, const rs_item_pool *pool, const rs_group *targets)
{
    RS_TRY(choose_items(self, pool, targets));
    place_items(self, pool->factor);
    cut_factor(self, pool);
    return RECSYS_OK;
}
