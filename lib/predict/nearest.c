#include "predict/nearest.h"

/* Each column fills from its end, which leaves its offset at its start. */
static void transpose(const rs_csr *weights, const rs_csr *columns)
{
    const int64_t n_weights = rs_csr_n_entries(weights);
    for (int64_t k = 0; k < n_weights; k++)
        columns->offsets[weights->columns[k]]++;
    for (int32_t column = 0; column < columns->n_rows; column++)
        columns->offsets[column + 1] += columns->offsets[column];
    for (int32_t row = 0; row < weights->n_rows; row++)
        for (int64_t k = weights->offsets[row]; k < weights->offsets[row + 1]; k++) {
            const int64_t place = --columns->offsets[weights->columns[k]];
            columns->columns[place] = row;
            columns->values[place] = weights->values[k];
        }
}

void rs_nearest_select(rs_nearest *nearest, const rs_csr *weights, int32_t item, rs_selection *selection)
{
    const rs_csr *columns = &nearest->columns;
    if (nearest->state == RS_UNFILLED &&
        atomic_compare_exchange_strong(&nearest->state, &(int){RS_UNFILLED}, RS_BEING_FILLED)) {
        transpose(weights, columns);
        nearest->state = RS_FILLED;
    }
    if (nearest->state == RS_FILLED) {
        for (int64_t k = columns->offsets[item]; k < columns->offsets[item + 1]; k++)
            rs_selection_offer(selection, columns->columns[k], columns->values[k]);
        return;
    }
    /* Another thread is at it. Waiting for that would hang a child that was forked meanwhile. */
    for (int32_t row = 0; row < weights->n_rows; row++) {
        const int64_t entry = rs_csr_find(weights, row, item);
        if (entry >= 0)
            rs_selection_offer(selection, row, weights->values[entry]);
    }
}
