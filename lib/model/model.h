/* What every model has. A recsys_slim or recsys_mf begins with it, so a pointer to one is a pointer to the other. */
#ifndef RS_MODEL_MODEL_H
#define RS_MODEL_MODEL_H

#include <recsys/model.h>

#include "core/convergence.h"
#include "sparse/grouping.h"
#include "urm/file_parts.h"
#include "urm/timing.h"

#include <float.h>

/* The options that every fit takes and its model goes on using. A loaded model reads them from its options' text. */
typedef struct {
    double popularity_half_life; /* in seconds; 0 counts every entry as 1 */
    rs_treatment treatment;      /* of the values that it was fitted on, and so of those that it is asked about */
    rs_timing timing;
} rs_model_settings;

/* Table rows for the rs_model_settings called `member` in the struct `type`, and their names. */
/* clang-format off */
#define RS_POPULARITY_OPTION(type, member)                                                                             \
    {"popularity_half_life", RS_REAL, offsetof(type, member) + offsetof(rs_model_settings, popularity_half_life), "0", \
     "Seconds in which an entry's part in its item's popularity halves; 0 counts all alike", .maximum = DBL_MAX}
#define RS_MODEL_OPTIONS(type, member)                                                                                 \
    RS_POPULARITY_OPTION(type, member),                                                                                \
    RS_TREATMENT_OPTIONS(offsetof(type, member) + offsetof(rs_model_settings, treatment)),                             \
    RS_TIMING_OPTIONS(offsetof(type, member) + offsetof(rs_model_settings, timing), "the model's choice")
#define RS_MODEL_OPTION_NAMES "popularity_half_life|values|value_scale|value_cap|" RS_TIMING_OPTION_NAMES
/* clang-format on */

/* A type of handle. Its functions deal with what follows the recsys_model, and are NULL where nothing does. */
typedef struct {
    int32_t code;     /* a recsys_file_kind_code */
    const char *type; /* "recsys_slim" */
    size_t size;
    void (*free_parts)(recsys_model *model);
    void (*pack)(const recsys_model *model, rs_contents *contents);
    /* Checks all that the rest of the library assumes of the handle. */
    recsys_status (*unpack)(const rs_loaded *file, recsys_model *model);
} rs_model_kind;

/* What model=auto found. Zeroed in any other model. */
typedef struct {
    char *report;
    double score, popularity_score; /* on the validation part */
} rs_search_outcome;

struct recsys_model {
    const rs_model_kind *kind;
    rs_references references;
    int32_t n_items;
    rs_ids *item_ids;      /* or NULL */
    rs_features *features; /* of the items, if it was fitted with a catalogue; else NULL */
    float *popularity;     /* see rs_urm_popularity */
    rs_trend trend;        /* zeroed unless its settings ask for one */
    char *options;         /* what the model was fitted with, as recsys_options_parse reads it */
    rs_model_settings settings;
    char *notes;         /* the caller's own text, or NULL */
    int64_t fingerprint; /* of the ratings that it was fitted on; 0 if they are not known */
    rs_fit_report report;
    rs_search_outcome search;
    bool predicts_ratings;        /* a score estimates a rating... */
    float min_rating, max_rating; /* ...and the training ratings lay in this range, or -FLT_MAX to FLT_MAX */
    rs_shard shard;               /* zeroed in a whole model */
    rs_storage *storage;          /* NULL, or the loaded file that the large arrays point into */
};

/* An empty handle, with no objective, for its maker to fill. `out` is the address of a pointer of the kind's type. */
recsys_status rs_model_new(const rs_model_kind *kind, void *out);

/* The maker's last step, which returns `status`. On success it sets *out; on failure it frees `model`. */
recsys_status rs_model_finish(void *model, recsys_status status, void *out);

/* One more reference to a model of any type, which recsys_model_free gives back. Accepts NULL. */
void *rs_model_retain(const void *model);

/* Gives a new model its items, each of popularity 0, and a copy of `options`. */
recsys_status rs_model_set_items(recsys_model *model, rs_axis items, const char *options);

/* The same from the untreated ratings, with their popularity and fingerprint. It refuses a half-life without times, so
 * call it before the fit. */
recsys_status rs_model_describe(recsys_model *model, const recsys_urm *ratings, const rs_model_settings *settings,
                                const char *options);

/* The same from another model, with its notes. */
recsys_status rs_model_describe_as(recsys_model *model, const recsys_model *other);

/* The same over `items`, which begin with those of `other`. The rest have no entries, and no features. */
recsys_status rs_model_describe_extended(recsys_model *model, const recsys_model *other, rs_axis items);

/* Whether the model saw any ratings. */
bool rs_model_has_popularity(const recsys_model *model);

/* Fails if `model` is a shard, saying that `purpose` needs a whole model. Accepts NULL. */
recsys_status rs_model_require_whole(const recsys_model *model, const char *purpose);

static inline rs_axis rs_model_items(const recsys_model *model)
{
    return (rs_axis){model->n_items, model->item_ids, model->features != NULL};
}

/* The public calls of like names, for a model of `kind` or, with NULL, of any. */
recsys_status rs_model_fit(const rs_model_kind *kind, const recsys_urm *ratings, const recsys_options *options,
                           void *out);
recsys_status rs_model_load(const rs_model_kind *kind, const char *path, const recsys_options *options, void *out);
recsys_status rs_model_load_buffer(const rs_model_kind *kind, const void *buffer, int64_t size,
                                   const recsys_options *options, void *out);

/* The two halves of every model's codec. */
void rs_model_pack(const void *handle, const char *notes, rs_contents *contents);
recsys_status rs_model_unpack(rs_loaded *file, void *out);

/* For the kinds' pack and unpack. */
void rs_put_rating_range(rs_contents *contents, const recsys_model *model);
recsys_status rs_get_rating_range(const rs_contents *contents, recsys_model *model);

#endif
