#include "ease/neighbourhood.h"

#include "kernels/prune.h"

#include <string.h>

recsys_status rs_neighbourhood_init(rs_neighbourhood *self, const rs_catalogue *catalogue)
{
    const int32_t n_items = catalogue->factor->n_rows;
    RS_TRY(RS_ALLOC(self->items, catalogue->max_items));
    RS_TRY(RS_ALLOC(self->place_of, n_items));
    RS_TRY(rs_csr_alloc(catalogue->max_items, 0, rs_csr_n_entries(catalogue->factor) + 1, true, &self->factor));
    return rs_gram_column_alloc(n_items, &self->related);
}

void rs_neighbourhood_free(rs_neighbourhood *self)
{
    rs_free(self->items);
    rs_free(self->place_of);
    rs_csr_free(&self->factor);
    rs_gram_column_free(&self->related);
    rs_free(self->users);
    rs_free(self->weights);
}

/* Each item's correlations with the targets, added up. */
static recsys_status correlate(rs_neighbourhood *self, const rs_catalogue *catalogue, const rs_group *targets)
{
    const rs_csr *by_item = catalogue->ratings.by_item;
    int64_t count = 0;
    for (const int32_t *target = targets->items; target < targets->items + targets->count; target++) {
        const int64_t room = count + rs_csr_row_length(by_item, *target);
        if (room > INT32_MAX)
            break;
        RS_TRY(rs_reserve(&self->users, &self->users_capacity, room, sizeof *self->users));
        RS_TRY(rs_reserve(&self->weights, &self->weights_capacity, room, sizeof *self->weights));
        for (int64_t k = by_item->offsets[*target]; k < by_item->offsets[*target + 1]; k++) {
            self->users[count] = by_item->columns[k];
            self->weights[count++] = rs_csr_value(by_item, k) * catalogue->scales[*target];
        }
    }
    rs_gram_combine(catalogue->ratings.by_user, (int32_t)count, self->users, self->weights, &self->related);
    for (int32_t k = 0; k < self->related.count; k++)
        self->related.values[k] *= catalogue->scales[self->related.items[k]];
    return RECSYS_OK;
}

/* Sets place_of to 0 for the chosen items, and to -1 for the others. */
static recsys_status choose_items(rs_neighbourhood *self, const rs_catalogue *catalogue, const rs_group *targets)
{
    const int32_t n_items = catalogue->factor->n_rows;
    memset(self->place_of, catalogue->max_items < n_items ? -1 : 0, (size_t)n_items * sizeof *self->place_of);
    if (catalogue->max_items == n_items)
        return RECSYS_OK;
    RS_TRY(correlate(self, catalogue, targets));
    const rs_gram_column *related = &self->related;
    const rs_prune_kernels *prune = rs_prune_kernels_for(catalogue->simd);
    const int32_t count = prune->keep_largest(related->items, related->values, related->count, catalogue->max_items);
    for (int32_t k = 0; k < count; k++)
        self->place_of[related->items[k]] = 0;
    return RECSYS_OK;
}

/* Any rows and columns of a triangular factor are again one, so they still make a preconditioner. */
static void cut_factor(rs_neighbourhood *self, const rs_csr *whole)
{
    int32_t *rows = self->related.items; /* free by now */
    int32_t n_chosen = 0;
    for (int32_t row = 0; row < whole->n_rows; row++) {
        const int32_t item = whole->columns[whole->offsets[row]];
        if (self->place_of[item] == 0) {
            self->place_of[item] = n_chosen;
            self->items[n_chosen] = item;
            rows[n_chosen++] = row;
        }
    }
    const rs_csr part = self->factor;
    int64_t count = 0;
    for (int32_t place = 0; place < n_chosen; place++) {
        for (int64_t k = whole->offsets[rows[place]]; k < whole->offsets[rows[place] + 1]; k++) {
            const int32_t column = self->place_of[whole->columns[k]];
            part.columns[count] = column;
            part.values[count] = whole->values[k];
            count += column >= 0;
        }
        part.offsets[place + 1] = count;
    }
    self->factor.n_rows = self->factor.n_columns = n_chosen;
}

recsys_status rs_neighbourhood_find(rs_neighbourhood *self, const rs_catalogue *catalogue, const rs_group *targets)
{
    RS_TRY(choose_items(self, catalogue, targets));
    cut_factor(self, catalogue->factor);
    return RECSYS_OK;
}
