/* Eigenvectors of a small symmetric matrix. ALS needs them twice an iteration, between its parallel loops, where
 * LAPACK's would start threads of its own and give bits that depend on how many. */
#ifndef RS_KERNELS_EIGEN_H
#define RS_KERNELS_EIGEN_H

#include "kernels/dispatch.h"

/* All matrices are n x stride, and padded as in dense.h. */
typedef struct {
    int32_t n;
    int64_t stride;
    float *matrix;  /* both triangles, finite; destroyed */
    float *vectors; /* receives an eigenvector in each row */
    double *values; /* receives n eigenvalues, largest first */
    double *spare;  /* scratch: n */
    float *row;     /* scratch: stride */
} rs_eigen_problem;

typedef struct {
    void (*decompose)(const rs_eigen_problem *problem);
} rs_eigen_kernels;

RS_DECLARE_KERNELS(eigen)

#endif
