#include "slim/centring.h"

#include "core/budget.h"
#include "core/memory.h"

/* Each mean counts so many more entries, of the usual value, so that one or two ratings do not decide it. */
#define DAMPING 4.0

float rs_centre_history(const float *item_means, int32_t count, const int32_t *items, const float *values,
                        float *remainders)
{
    double sum = 0;
    for (int32_t k = 0; k < count; k++)
        sum += remainders[k] = (values ? values[k] : 1) - item_means[items[k]];
    const float bias = (float)(sum / (count + DAMPING));
    for (int32_t k = 0; k < count; k++)
        remainders[k] -= bias;
    return bias;
}

static recsys_status find_item_means(const rs_csr *ratings, float *means)
{
    struct {
        double sum, count;
    } *items = NULL;
    RS_TRY(RS_CALLOC(items, ratings->n_columns));
    double total = 0;
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++) {
        items[ratings->columns[k]].sum += rs_csr_value(ratings, k);
        items[ratings->columns[k]].count++;
        total += rs_csr_value(ratings, k);
    }
    const double mean = total / (double)rs_csr_n_entries(ratings);
    for (int32_t item = 0; item < ratings->n_columns; item++)
        means[item] = (float)((items[item].sum + DAMPING * mean) / (items[item].count + DAMPING));
    rs_free(items);
    return RECSYS_OK;
}

recsys_status rs_centre_ratings(rs_weighted *ratings, rs_run *run, float **item_means)
{
    const rs_csr *given = ratings->ratings;
    const rs_csr_size size = {given->n_rows, given->n_columns, rs_csr_n_entries(given), true};
    RS_TRY(rs_claim_memory(run, (rs_memory_need){rs_csr_bytes(size) + 20.0 * size.n_columns, 0, "centring"}));
    RS_TRY(RS_ALLOC(*item_means, size.n_columns));
    RS_TRY(find_item_means(given, *item_means));
    rs_csr centred;
    RS_TRY(rs_csr_alloc(size.n_rows, size.n_columns, size.n_entries, true, &centred));
    rs_csr_copy_out(given, centred.offsets, centred.columns, NULL);
    for (int32_t user = 0; user < size.n_rows; user++) {
        const int64_t first = given->offsets[user];
        rs_centre_history(*item_means, rs_csr_row_length(&centred, user), centred.columns + first,
                          given->values ? given->values + first : NULL, centred.values + first);
    }
    rs_csr_free(&ratings->kept);
    ratings->kept = centred;
    ratings->ratings = &ratings->kept;
    return RECSYS_OK;
}
