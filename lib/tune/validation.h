/* What a search fits on, what it scores on, and when one score is really better than another. */
#ifndef RS_TUNE_VALIDATION_H
#define RS_TUNE_VALIDATION_H

#include "core/run.h"
#include "evaluate/metrics.h"
#include "model/model.h"

typedef enum { RS_VALIDATE_AUTO, RS_VALIDATE_RANDOM, RS_VALIDATE_TIME, RS_VALIDATE_LAST_K } rs_validation_method;

typedef struct {
    const char *metric;
    int32_t method; /* an rs_validation_method */
    double fraction, min_value;
} rs_validation_settings;

/* Table rows for the rs_validation_settings called `member` in the struct `type`. */
/* clang-format off */
#define RS_VALIDATION_OPTIONS(type, member)                                                                            \
    {"validation", RS_CHOICE, offsetof(type, member) + offsetof(rs_validation_settings, method), "auto",               \
     "What to hold out: entries at random, the latest events, or each user's last; auto is time where there are "      \
     "times or an order, else random", .choices = "auto|random|time|last_k"},                                          \
    {"validation_fraction", RS_REAL, offsetof(type, member) + offsetof(rs_validation_settings, fraction), "0.1",       \
     "validation=random or time: the share to hold out", .maximum = 1},                                                \
    {"min_value", RS_REAL, offsetof(type, member) + offsetof(rs_validation_settings, min_value), "auto",               \
     "Least value of a relevant entry; auto is any above 0", .minimum = -FLT_MAX, .maximum = FLT_MAX}
/* clang-format on */

/* Its owner sets the first two, and zeroes the rest. */
typedef struct {
    rs_validation_settings settings;
    const rs_run *run;

    recsys_urm *train, *test;
    const char *description; /* of the test part */
    bool follows_order;   /* the test part is known to come after the training part, so that time can be told to help */
    bool omits_newcomers; /* most of the latest events are of users without a past, but the test part has none */
    int32_t n_users;      /* how many of the test part's are scored */
    rs_metric metric;     /* once settings.metric is not "auto" */
} rs_validation;

/* Checks the settings against the ratings. */
recsys_status rs_validation_check(rs_validation *validation, const recsys_urm *ratings);

/* Either takes the two parts, or with a NULL `test` cuts them out of `ratings`. It fails with RECSYS_ERROR_DATA if
 * there is too little for that. O(events log history). */
recsys_status rs_validation_split(rs_validation *validation, const recsys_urm *ratings, const recsys_urm *test);

void rs_validation_free(rs_validation *validation);

typedef struct {
    recsys_evaluation *evaluation;
    double value; /* NaN without an evaluation */
} rs_score;

/* Scores `model`, served with these options and under their callback. The first call settles an "auto" metric. */
recsys_status rs_validation_score(rs_validation *validation, const recsys_model *model, const recsys_options *serving,
                                  rs_score *out);

/* How much better `value` is than `other`; NaN if either is. */
static inline double rs_validation_gain(const rs_validation *validation, double value, double other)
{
    return rs_metric_is_error(validation->metric) ? other - value : value - other;
}

/* Whether a paired interval of that confidence has `score` better than `other`. */
bool rs_validation_is_better(const rs_validation *validation, rs_score score, rs_score other, double confidence);

#endif
