/* Fitting factor models, and checking them against their definition in dense double precision. */
#ifndef TEST_SUPPORT_FACTOR_MODELS_H
#define TEST_SUPPORT_FACTOR_MODELS_H

#include "mf/mf.h"

enum { N_FACTOR_SOLVERS = 5 };
extern const char *const factor_solvers[N_FACTOR_SOLVERS]; /* as options */

/* Fails the test unless the fit works. */
recsys_mf *fit_factors(const recsys_urm *ratings, const recsys_options *options);

/* The objective, summed over every cell. The factors may be padded. */
double dense_objective(const rs_loss *loss, const rs_factors *users, const rs_factors *items, const rs_csr *ratings);

/* Row `row` of `solved` is LAPACK's solution for that row of `ratings`, within `margin` times its largest element. */
void assert_row_is_exact(const rs_loss *loss, const rs_factors *fixed, const rs_csr *ratings, const rs_factors *solved,
                         int32_t row, double margin);

/* The same bits in the factors and the biases. */
void assert_same_factors(const recsys_mf *a, const recsys_mf *b);

/* A progress callback's record. It answers `answer` at step `at`. */
enum { MOST_STEPS = 512 };
typedef struct {
    int32_t answer, at;
    int32_t n_steps;
    double objectives[MOST_STEPS];
} fit_trace;

/* Sets the callback of `options`, and returns them. */
recsys_options *traced(recsys_options *options, fit_trace *trace);

#endif
