/* Options that between them reach every solver. Each list ends in NULL. */
#ifndef TEST_HARDENING_VARIANTS_H
#define TEST_HARDENING_VARIANTS_H

#include <stddef.h>

static const char *const slim_variants[] = {
    "",
    "l1=0.5 l2=20 top_k=4 popularity_half_life=1e5",
    "l1=2 l2=50 nonnegative=false",
    "l1=0.5 l2=20 neighbours=5",
    "l1=1 l2=20 loss=observed",
    "l1=1 l2=20 solver=sgd max_iterations=3",
    "solver=knn top_k=5",
    "solver=knn similarity=pearson",
    "solver=cholesky l2=50",
    "solver=cholesky l2=0.001 top_k=5", /* in double precision */
    "solver=sparse_cholesky l2=50",
    "model=next_item neighbours=7 recency_half_life=1e6",
    "model=next_item solver=cholesky top_k=5",
    NULL,
};

static const char *const mf_variants[] = {
    "feedback=implicit",
    "feedback=explicit row_solver=cg",
    "feedback=implicit row_solver=cholesky",
    "feedback=explicit biases=false",
    "solver=gibbs",
    "feedback=explicit solver=gd",
    "feedback=explicit solver=nonlinear_cg",
    "feedback=explicit solver=lbfgs",
    "feedback=implicit solver=lbfgs",
    NULL,
};

#endif
