/* The algorithms that make an item-item model, and their settings. */
#ifndef RS_SLIM_SETTINGS_H
#define RS_SLIM_SETTINGS_H

#include "elasticnet/elasticnet.h"
#include "model/algorithm.h"
#include "similarity/similarity.h"
#include "slim/degree.h"
#include "slim/slim.h"

enum { RS_LOSS_ALL, RS_LOSS_OBSERVED };
enum { RS_CENTRE_AUTO, RS_CENTRE_TRUE, RS_CENTRE_FALSE };

/* The greatest l1 or l2, which single precision must hold with room to spare. */
#define RS_MAX_PENALTY 1e30

#define RS_SIMILARITY_OPTION_NAMES "similarity|shrinkage|asymmetry|tversky_alpha|tversky_beta"

/* Rows of rs_tuning_range, for an algorithm that weighs by degree. */
/* clang-format off */
#define RS_RESCALING_RANGES                                                                                            \
    {"target_exponent", -0.5, 0.8, 0.1, .scales_targets = true},                                                       \
    {"source_exponent", -0.5, 0.8, 0.15, .scales_sources = true}
#define RS_WEIGHTING_RANGES {"l2_exponent", 0, 1, 0.3}, {"user_exponent", 0, 1, 0.25}
/* clang-format on */

typedef struct rs_slim_algorithm rs_slim_algorithm;

typedef struct {
    int32_t model, solver; /* only checked: they chose `algorithm` */
    int32_t loss;
    int32_t centre;   /* an RS_CENTRE_; settled to RS_AUTO, which options_used leaves out, where it has no say */
    int32_t textbook; /* 0 for auto; see is_textbook */
    double l1, l2;
    bool nonnegative;
    int32_t top_k;
    double tolerance;
    int32_t max_iterations;
    double learning_rate;
    int32_t neighbours;
    double neighbour_growth;
    rs_similarity similarity;
    double context, backward, weight_exponent;
    rs_weighting weighting; /* what stays auto is 0, and is left out of options_used */
    const recsys_slim *warm_start;
    const recsys_catalogue *catalogue;
    double feature_weight;
    rs_model_settings common;
    rs_run run;

    const rs_slim_algorithm *algorithm;
    bool is_textbook;   /* the caller's options fix the model, and nothing is added to it */
    recsys_urm *joined; /* the ratings with a catalogue's items, if they came without */
    rs_feature_evidence evidence;
    float *item_means;            /* if the ratings are centred */
    recsys_urm *treated;          /* the ratings with their values treated... */
    rs_weighted weighted;         /* ...and as the solver gets them */
    const char *unused;           /* accepted options that the others leave without a meaning: "a|b|c" */
    bool deals_shards;            /* the solver deals its own groups of targets to the shards */
    float min_rating, max_rating; /* of the ratings that these were settled for */
} rs_slim_settings;

/* What a solver may be asked besides its settings. Zeroed, it is one fit of every target from no weights. */
typedef struct {
    const rs_csr *start;
    const bool *is_target;       /* for each item; the other columns of the model are left empty */
    const rs_penalty *penalties; /* a path, in place of the settings' l1 and l2... */
    int32_t n_points;            /* ...with this many points, and as many models */
    rs_shard shard;              /* where the solver deals_shards */
    double *objectives;          /* as in rs_elasticnet_problem */
} rs_slim_request;

struct rs_slim_algorithm {
    rs_algorithm base;
    /* Checks the settings against each other and the ratings, and settles what is "auto". */
    recsys_status (*settle)(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings);
    /* Gives weights and a report for each point of the request. */
    recsys_status (*solve)(const rs_csr *ratings, const rs_slim_settings *settings, const rs_slim_request *request,
                           rs_csr *weights, rs_elasticnet_report *reports);
    bool has_paths, has_shards;
    bool fits_only_ratings;                /* it implies loss=observed */
    const rs_default_weighting *weighting; /* NULL for none */
    const char *textbook_options;          /* NULL, or those that fix its model as a penalty does: "a|b|c" */
};

/* Reads and checks `options`, treats `ratings`, checks that the two suit each other, and settles what is "auto". *out
 * is for rs_slim_settings_free, even after a failure. */
recsys_status rs_slim_settings_read(const rs_algorithm *algorithm, const recsys_options *options,
                                    const recsys_urm *ratings, rs_slim_settings *out);
void rs_slim_settings_free(rs_slim_settings *settings);

/* The unit of the penalties and of the shrinkage: the mean square of the values that are fitted. */
double rs_slim_value_scale(const rs_slim_settings *settings);

/* For `settle`. The algorithm implies name=value: the caller may say so too, but not the contrary. */
recsys_status rs_slim_imply(const rs_slim_settings *settings, const recsys_options *options, const char *name,
                            const char *value, bool agrees);

/* For `settle`, where items are compared: refuses the options of other similarities, and one that is undefined. */
recsys_status rs_slim_settle_similarity(rs_slim_settings *settings, const recsys_options *options);

/* For `settle`: the values of whichever of these are "auto". */
void rs_slim_default_to(rs_slim_settings *settings, rs_penalty penalty, int32_t top_k, double tolerance,
                        int32_t max_iterations);

/* Fills in a new model for each point of the request, starting from settings->warm_start if there is one.
 * `ratings` are those that the settings were read with. */
recsys_status rs_slim_solve(const recsys_urm *ratings, const rs_slim_settings *settings, rs_slim_request request,
                            recsys_slim *const *models);

/* The `fit` and `add_items` of every item-item algorithm, and the `update` of those that fit any targets from any
 * weights. */
recsys_status rs_slim_fit(const rs_algorithm *algorithm, const recsys_urm *ratings, const recsys_options *options,
                          recsys_model *model);
recsys_status rs_slim_add_items(const rs_algorithm *algorithm, const recsys_model *old, const recsys_options *options,
                                recsys_model *model);
recsys_status rs_slim_update(const rs_algorithm *algorithm, const rs_update *given, recsys_model *model);

#endif
