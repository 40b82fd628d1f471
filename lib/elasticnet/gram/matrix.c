#include "elasticnet/gram/matrix.h"

#include "core/memory.h"
#include "elasticnet/gram/tuning.h"

#include <math.h>

int32_t rs_gram_matrix_size(const rs_csr *ratings, double most_bytes)
{
    const double n_entries = (double)rs_csr_n_entries(ratings);
    most_bytes = fmin(most_bytes, MOST_BYTES);
    if (ratings->n_rows <= FEW_USERS)
        return 0;
    if (rs_gram_bytes(ratings->n_columns) <= fmin(most_bytes, WHOLE_BYTES_PER_RATING * n_entries))
        return ratings->n_columns;
    const double side = sqrt(fmin(most_bytes, PART_BYTES_PER_RATING * n_entries) / sizeof(float));
    return ratings->n_rows < MANY_USERS ? 0 : (int32_t)fmax(side - 2 * RS_GRAM_PADDING, 0);
}

static bool counts_are_narrow(const rs_csr *by_item)
{
    bool fit = !by_item->values;
    for (int32_t item = 0; fit && item < by_item->n_rows; item++)
        fit = rs_csr_row_length(by_item, item) <= UINT16_MAX;
    return fit;
}

recsys_status rs_gram_matrix_lay_out(rs_gram ratings, int32_t size, rs_gram_matrix *gram)
{
    const rs_csr *by_item = ratings.by_item;
    gram->size = size;
    gram->stride = rs_gram_stride(size);
    gram->is_whole = size == by_item->n_rows;
    gram->is_narrow = gram->is_whole && !ratings.user_weights && counts_are_narrow(by_item);
    RS_TRY(RS_ALLOC(gram->items, by_item->n_rows));
    RS_TRY(RS_ALLOC(gram->index_of, by_item->n_rows));
    RS_TRY(rs_csr_order_by_length(by_item, gram->items));
    for (int32_t index = 0; index < by_item->n_rows; index++)
        gram->index_of[gram->items[index]] = index < size ? index : -1;
    return RECSYS_OK;
}

void rs_gram_matrix_free(rs_gram_matrix *gram)
{
    rs_free(gram->cells);
    rs_free(gram->items);
    rs_free(gram->index_of);
}
