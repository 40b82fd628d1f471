/* A matrix in compressed rows, as kernels that multiply it with interleaved vectors see it. */
#ifndef RS_KERNELS_ROWS_H
#define RS_KERNELS_ROWS_H

#include <stdint.h>

typedef struct {
    int32_t n_rows;
    const int64_t *offsets;
    const int32_t *columns;
    const float *values; /* NULL: all 1 */
} rs_rows;

/* From an rs_csr, which kernels do not know. */
#define RS_ROWS_OF(csr) ((rs_rows){(csr)->n_rows, (csr)->offsets, (csr)->columns, (csr)->values})

#endif
