/* The options of the calls that make a factor model. */
#ifndef RS_MF_SETTINGS_H
#define RS_MF_SETTINGS_H

#include "als/factorisation.h"
#include "mf/mf.h"
#include "mf/summary.h"
#include "minimise/minimise.h"
#include "model/algorithm.h"

enum { RS_FEEDBACK_AUTO, RS_FEEDBACK_EXPLICIT, RS_FEEDBACK_IMPLICIT };
enum { RS_ROWS_AUTO, RS_ROWS_CG, RS_ROWS_CHOLESKY };

typedef struct rs_mf_algorithm rs_mf_algorithm;

typedef struct {
    int32_t model, solver;            /* only checked: they chose `algorithm` */
    const rs_mf_algorithm *algorithm; /* NULL for factors that are given */
    int32_t textbook;                 /* only checked: see rs_is_textbook */
    int32_t feedback, factors;
    rs_loss loss;
    int32_t row_solver, cg_steps, max_iterations;
    double tolerance;
    const recsys_mf *warm_start;
    const recsys_catalogue *catalogue; /* only checked: the ratings come with their features */
    double feature_weight;
    rs_model_settings common;
    rs_run run;
    bool may_choose_simd;
    bool has_no_outliers; /* the values are capped or decayed, so large ones are meant */
    rs_csr_size features; /* items x features; zeroed if there are none */
} rs_mf_settings;

struct rs_mf_algorithm {
    rs_algorithm base;
    /* Settles its own options; may be NULL. */
    recsys_status (*settle)(const recsys_options *options, const rs_rating_summary *ratings, rs_mf_settings *settings);
    recsys_status (*solve)(const rs_mf_settings *settings, rs_factorisation *fit);
    recsys_status (*minimise)(const rs_minimisation *problem, double *x); /* of a gradient method */
    int32_t max_iterations, patience;                                     /* the defaults of rs_convergence */
    double tolerance;
    double doubles; /* that it keeps for every parameter */
    double (*bytes)(double n_rows, double n_entries, double n_features, double stride); /* any more; may be NULL */
    bool has_workers, fits_only_ratings;
};

/* What the descriptors share. */
#define RS_MF_OPTION_NAMES                                                                                             \
    "textbook|feedback|l2|l2_exponent|bias_l2|alpha|item_exponent|biases|factors|max_iterations|tolerance|memory_"     \
    "limit|warm_"                                                                                                      \
    "start"
extern const rs_tuning_range rs_mf_ranges[];
recsys_status rs_mf_fit(const rs_algorithm *algorithm, const recsys_urm *ratings, const recsys_options *options,
                        recsys_model *base);
recsys_status rs_mf_update(const rs_algorithm *algorithm, const rs_update *given, recsys_model *made);
recsys_status rs_mf_add_items(const rs_algorithm *algorithm, const recsys_model *old, const recsys_options *options,
                              recsys_model *base);

/* Reads the options of recsys_mf_fit, and gives the ratings to fit, for the caller to free. */
recsys_status rs_mf_read_settings(const rs_algorithm *algorithm, const recsys_options *options,
                                  const recsys_urm *ratings, rs_mf_settings *out, recsys_urm **treated);

/* Then checks them, and settles each "auto" from the treated ratings. What does not apply is left "auto". */
recsys_status rs_mf_settle(const recsys_options *options, const rs_rating_summary *given, rs_mf_settings *settings);

/* Readies `fit` for rs_factorisation_start. It borrows `settings` and `convergence`. */
void rs_mf_begin_fit(const rs_mf_settings *settings, const rs_rating_summary *ratings, rs_convergence *convergence,
                     rs_factorisation *fit);

/* As rs_als_fit takes them. */
static inline int32_t rs_mf_cg_steps(const rs_mf_settings *settings)
{
    return settings->row_solver == RS_ROWS_CG ? settings->cg_steps : 0;
}

/* Reads and settles the options of recsys_mf_from_factors. `ratings` may have no entries. */
recsys_status rs_mf_from_factors_settings(const recsys_options *options, const rs_rating_summary *ratings,
                                          bool biases_given, rs_mf_settings *out);

/* The options of recsys_mf_solve_users and its like. */
recsys_status rs_mf_solve_settings(const recsys_options *options, rs_run *out);

/* Gives `model` the loss and the range of the ratings, and the caller the settings as text. */
recsys_status rs_mf_record_settings(const rs_mf_settings *settings, const rs_rating_summary *summary, recsys_mf *model,
                                    char **text);

/* Gives `model` all that, with the ids and the popularity.
 * Where `urm` is NULL the model must have its items already. */
recsys_status rs_mf_record(const rs_mf_settings *settings, const recsys_urm *urm, const rs_rating_summary *summary,
                           recsys_mf *model);

#endif
