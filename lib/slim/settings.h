/* The options of a fit: what each solver implies, refuses and takes by default. */
#ifndef RS_SLIM_SETTINGS_H
#define RS_SLIM_SETTINGS_H

#include "similarity/similarity.h"
#include "slim/slim.h"

enum { RS_SLIM_CD, RS_SLIM_SGD, RS_SLIM_CHOLESKY, RS_SLIM_SPARSE_CHOLESKY, RS_SLIM_KNN };
enum { RS_LOSS_ALL, RS_LOSS_OBSERVED };

/* The greatest l1 or l2, which single precision must hold with room to spare. */
#define RS_MAX_PENALTY 1e30

typedef struct {
    int32_t solver, loss;
    double l1, l2;
    bool nonnegative;
    int32_t top_k;
    double tolerance;
    int32_t max_iterations;
    double learning_rate;
    int32_t neighbours;
    rs_similarity similarity;
    int64_t memory_limit;
    const recsys_slim *warm_start;
    rs_info_settings info;
    rs_run run;

    float min_rating, max_rating; /* of the ratings that these were settled for */
} rs_slim_settings;

/* Reads and checks `options`, checks that they suit `ratings`, and settles what is "auto". */
recsys_status rs_slim_settings_read(const recsys_options *options, const rs_csr *ratings, rs_slim_settings *out);

/* The options that apply, as text that gives the same settings. The caller frees *out. */
recsys_status rs_slim_settings_describe(const rs_slim_settings *settings, char **out);

/* Whether the solver improves on starting weights, one target at a time. */
static inline bool rs_slim_descends(const rs_slim_settings *settings)
{
    return settings->solver == RS_SLIM_CD || settings->solver == RS_SLIM_SGD;
}

#endif
