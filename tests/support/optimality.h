/* The loss=all solver against the optimality conditions, computed densely in double precision. */
#ifndef TEST_SUPPORT_OPTIMALITY_H
#define TEST_SUPPORT_OPTIMALITY_H

#include "elasticnet/elasticnet.h"

typedef struct {
    double objective;
    double worst_violation; /* on the scale of the tolerance */
} optimality;

rs_run run_with(int32_t threads, int32_t simd);

/* With ample sweeps unless the problem limits them. `report` may be NULL. */
rs_csr fit_elasticnet(rs_elasticnet_problem problem, rs_run run, rs_elasticnet_report *report);

double cell_of(const rs_csr *matrix, int32_t row, int32_t column);

optimality optimality_of(const rs_elasticnet_problem *problem, const rs_csr *weights);

/* Fits it, and checks the weights and the report. */
void check_optimal(rs_elasticnet_problem problem, int32_t simd);

#endif
