#include "kernels/similarity.h"

#include "kernels/simd/row_times.h"

enum { BATCH = 256 };

static void correlate(const rs_rows *by_item, const float *targets, float *dots)
{
    const int32_t n_items = by_item->n_rows;
    for (int32_t item = 0; item < n_items; item++) {
        const rs_vector sums = rs_row_times(by_item, item, by_item->offsets[item], (const rs_vector *)targets);
        for (int64_t lane = 0; lane < RS_LANES; lane++)
            dots[lane * n_items + item] = sums[lane];
    }
}

RS_INLINE rs_vector similarities(rs_similarity_formula formula, rs_vector dots, rs_vector terms)
{
    const rs_vector ratio = dots / (formula.scale * terms + formula.offset + formula.slope * dots);
    const rs_vector held = rs_lesser(rs_greater(ratio, rs_splat(formula.least)), rs_splat(formula.most));
    return rs_select((dots != 0) & (terms >= 0), held, (rs_vector){0});
}

/* A batch's terms are looked up first, so that the arithmetic runs on whole vectors. -1 marks the target. */
static void normalise(const rs_similarity_formula *given, int32_t count, const int32_t *items, float *values)
{
    const rs_similarity_formula formula = *given;
    float terms[BATCH] = {0};
    float dots[BATCH] = {0};
    for (int64_t first = 0; first < count; first += BATCH) {
        const size_t size = (size_t)(count - first < BATCH ? count - first : BATCH);
        for (size_t k = 0; k < size; k++)
            terms[k] = items[first + k] == formula.target ? -1 : formula.item_terms[items[first + k]];
        memcpy(dots, values + first, size * sizeof *dots);
        for (size_t k = 0; k < size; k += RS_LANES)
            rs_store(dots + k, similarities(formula, rs_load(dots + k), rs_load(terms + k)));
        memcpy(values + first, dots, size * sizeof *dots);
    }
}

const rs_similarity_kernels RS_KERNEL_TABLE(similarity) = {RS_LANES, correlate, normalise};
