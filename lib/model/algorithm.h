/* An algorithm's descriptor: all that fitting, updating and tuning know of it. algorithms.c lists them. */
#ifndef RS_MODEL_ALGORITHM_H
#define RS_MODEL_ALGORITHM_H

#include "model/model.h"
#include "urm/changes.h"

/* The options that every algorithm accepts. */
#define RS_COMMON_OPTION_NAMES "model|solver|threads|simd|seed|" RS_MODEL_OPTION_NAMES

/* A range that tuning searches, if the fit used the option. */
typedef struct {
    const char *name;
    double low, high;
    double first_move;                   /* a factor, or a difference where low is 0 */
    bool is_relative;                    /* the bounds are multiples of the default */
    const char *beside;                  /* NULL, or another option that the fit must have used */
    bool scales_sources, scales_targets; /* it is an exponent of tune/rescale.h, so a move needs no fit */
} rs_tuning_range;

/* An update whose arguments have been checked. */
typedef struct {
    const recsys_model *model;
    const recsys_urm *before, *after; /* untreated; joined to the model's items if it has features */
    rs_changes changes;
    recsys_options *options; /* the model's own, with the caller's on top */
    rs_run run;              /* the caller's */
} rs_update;

typedef struct rs_algorithm rs_algorithm;

/* A family of algorithms may begin a struct of its own with this. */
struct rs_algorithm {
    const char *model, *solver; /* the values of those options that choose it; `solver` may be NULL */
    const rs_model_kind *kind;  /* NULL if it has `choose` in place of `fit` */
    const recsys_option_table *(*table)(void);
    const char *accepts; /* which of the table's options, besides the common ones: "a|b|c" */

    /* Fills in a new model. */
    recsys_status (*fit)(const rs_algorithm *self, const recsys_urm *ratings, const recsys_options *options,
                         recsys_model *model);
    /* Likewise. With NULL, an update is a fit under the same options. */
    recsys_status (*update)(const rs_algorithm *self, const rs_update *update, recsys_model *model);

    const rs_tuning_range *ranges; /* in the order searched, ended by a NULL name */
    bool is_convex;                /* a warm start changes only the time, so each trial starts from the best */
    int32_t early_stopping_unit;   /* the iterations that do as much as one of ALS; 0 if it gains nothing by it */
    bool resumes;                  /* from a warm start, it goes on as if it had never stopped */

    bool keeps_nearest; /* its weights to an item are the similarities of that item's nearest */

    /* Where it accepts a catalogue. `model` is described as `old` is, but has more items, and their features. `options`
     * are those of `old`, with the caller's and the catalogue on top. */
    recsys_status (*add_items)(const rs_algorithm *self, const recsys_model *old, const recsys_options *options,
                               recsys_model *model);

    /* Makes a model of whichever kind it finds best. */
    recsys_status (*choose)(const recsys_urm *ratings, const recsys_options *options, recsys_model **out);
};

/* The first algorithm of `kind` (NULL: any) that the options `model` and `solver` allow. It fails if there is none, or
 * if another option is not one that it accepts. */
recsys_status rs_algorithm_choose(const rs_model_kind *kind, const recsys_options *options, const rs_algorithm **out);

/* Gives `own` the callback of `shared`, and those of its handles and its options `names` ("a|b|c"; NULL for all) that
 * the algorithm accepts and `own` lacks. */
recsys_status rs_algorithm_inherit(const rs_algorithm *algorithm, const recsys_options *shared, const char *names,
                                   recsys_options *own);

/* The settings that it accepts, less `omitted` ("a|b|c"), as text that fits the same model. The caller frees *out. */
recsys_status rs_algorithm_describe(const rs_algorithm *algorithm, const void *settings, const char *omitted,
                                    char **out);

/* Whether the option is set to anything but auto. */
bool rs_is_given(const recsys_options *options, const char *name);

/* Whether the caller has given a penalty. It was chosen for the values as they are, so the fit is the textbook's unless
 * an option asks for more. The option `textbook` overrules that. */
bool rs_is_textbook(const recsys_options *options);

/* Settles the treatment that was read from `options`, and gives the ratings to fit, for the caller to free. A model of
 * ratings takes them raw, but refuses one that is far off their scale. O(entries). */
recsys_status rs_treat_for_fit(const recsys_urm *ratings, const recsys_options *options, bool predicts_ratings,
                               rs_treatment *treatment, rs_run *run, recsys_urm **out);

/* For a search, before it adds penalties of its own to the caller's options: keeps the fit from turning textbook. */
recsys_status rs_keep_treatment(const rs_algorithm *algorithm, recsys_options *options);

/* NULL if no algorithm makes a model with this recsys_file_kind_code. */
const rs_model_kind *rs_model_kind_of(int32_t code);

#endif
