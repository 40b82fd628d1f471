#include "kernels/dense.h"

typedef double real;
#include "kernels/simd/product.h"

const rs_double_kernels RS_KERNEL_TABLE(double) = {multiply};
