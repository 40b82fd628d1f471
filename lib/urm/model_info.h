/* What every model carries besides its numbers. */
#ifndef RS_URM_MODEL_INFO_H
#define RS_URM_MODEL_INFO_H

#include "core/option_table.h"
#include "urm/urm.h"

#include <float.h>

/* Starts zeroed. It owns every part. */
typedef struct {
    int32_t n_items;
    rs_ids *item_ids;    /* or NULL */
    float *popularity;   /* how many users have each item; see popularity_half_life */
    char *options;       /* what the model was fitted with, as recsys_options_parse reads it */
    char *notes;         /* the caller's own text */
    rs_storage *storage; /* NULL, or the loaded file that the model's large arrays point into */
} rs_model_info;

typedef struct {
    double popularity_half_life; /* in seconds; 0 counts every entry as 1 */
} rs_info_settings;

/* Table rows for the rs_info_settings called `member` in the struct `type`. */
/* clang-format off */
#define RS_INFO_OPTIONS(type, member)                                                                                  \
    {"popularity_half_life", RS_REAL, offsetof(type, member) + offsetof(rs_info_settings, popularity_half_life), "0",  \
     "Seconds in which an entry's part in its item's popularity halves; 0 counts all alike", .maximum = DBL_MAX}
/* clang-format on */

/* The info of a model fitted on `urm`. It copies `options`, from rs_options_describe; NULL becomes "", as are the
 * notes. Call it before the fit, since it refuses a half-life without times. On failure *out is untouched. */
recsys_status rs_model_info_from_urm(const recsys_urm *urm, const rs_info_settings *settings, const char *options,
                                     rs_model_info *out);

/* The same for a model that saw no ratings: every popularity is 0. */
recsys_status rs_model_info_from_items(rs_axis items, const char *options, rs_model_info *out);

/* A copy without the storage. */
recsys_status rs_model_info_copy(const rs_model_info *info, rs_model_info *out);

/* Frees the parts, releases the storage and zeroes the struct. Without storage, the model frees its own arrays. */
void rs_model_info_free(rs_model_info *info);

static inline rs_axis rs_model_items(const rs_model_info *info)
{
    return (rs_axis){info->n_items, info->item_ids};
}

/* popularity[i] = the sum over item i's entries of 2^(-age / half_life), with ages from the latest entry; with a
 * half-life of 0, their number. It is 0 only for an item with no entry. */
recsys_status rs_urm_popularity(const recsys_urm *urm, double half_life, float *popularity);

#endif
