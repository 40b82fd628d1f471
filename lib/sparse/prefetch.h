/* For a loop over some rows of a matrix that scatters their entries. */
#ifndef RS_SPARSE_PREFETCH_H
#define RS_SPARSE_PREFETCH_H

#include "core/memory.h"
#include "core/numbers.h"
#include "sparse/csr.h"

/* Rows are short and scattered, so each is fetched a few turns ahead, and its offset before that. They wait in the
 * second level of the cache, since in the first they would evict what they are added to. Inlined by force: GCC drops a
 * call of a function that only prefetches. */
__attribute__((always_inline)) static inline void rs_csr_prefetch_rows(const rs_csr *matrix, const int32_t *rows,
                                                                       int64_t n_left)
{
    enum { AHEAD = 4, LINE = RS_CACHE_LINE / sizeof(int32_t), FETCHED_ENTRIES = 128 * LINE };
    if (n_left > 2 * (int64_t)AHEAD)
        __builtin_prefetch(matrix->offsets + rows[2 * (size_t)AHEAD]);
    if (n_left > AHEAD) {
        const int64_t first = matrix->offsets[rows[AHEAD]], end = matrix->offsets[rows[AHEAD] + 1];
        for (int64_t k = first; k < rs_min(end + LINE, first + FETCHED_ENTRIES); k += LINE) {
            __builtin_prefetch(matrix->columns + k, 0, 2);
            if (matrix->values)
                __builtin_prefetch(matrix->values + k, 0, 2);
        }
    }
}

#endif
