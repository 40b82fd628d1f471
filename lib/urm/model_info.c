#include "urm/model_info.h"

#include "core/text.h"

#include <math.h>

recsys_status rs_urm_popularity(const recsys_urm *urm, double half_life, float *popularity)
{
    const rs_csr *ratings = &urm->ratings;
    const int64_t n_entries = rs_csr_n_entries(ratings);
    double earliest = 0;
    double latest = 0;
    if (half_life > 0) {
        RS_TRY(rs_urm_require_times(urm, "popularity_half_life"));
        RS_TRY(recsys_urm_time_range(urm, &earliest, &latest));
    }
    double *sums = NULL;
    RS_TRY(RS_CALLOC(sums, ratings->n_columns));
    for (int64_t k = 0; k < n_entries; k++)
        sums[ratings->columns[k]] += half_life > 0 ? fmax(exp2((urm->times[k] - latest) / half_life), FLT_MIN) : 1;
    for (int32_t item = 0; item < ratings->n_columns; item++)
        popularity[item] = (float)sums[item];
    rs_free(sums);
    return RECSYS_OK;
}

static recsys_status make_info(rs_axis items, const char *notes, const char *options, rs_model_info *out)
{
    rs_model_info info = {
        .n_items = items.count,
        .item_ids = rs_ids_retain(items.ids),
        .popularity = rs_calloc(items.count, sizeof(float)),
        .options = rs_copy_text(options ? options : ""),
        .notes = rs_copy_text(notes ? notes : ""),
    };
    if (!info.popularity || !info.options || !info.notes) {
        rs_model_info_free(&info);
        return RECSYS_ERROR_MEMORY;
    }
    *out = info;
    return RECSYS_OK;
}

recsys_status rs_model_info_from_items(rs_axis items, const char *options, rs_model_info *out)
{
    return make_info(items, NULL, options, out);
}

recsys_status rs_model_info_from_urm(const recsys_urm *urm, const rs_info_settings *settings, const char *options,
                                     rs_model_info *out)
{
    rs_model_info info;
    RS_TRY(rs_model_info_from_items(rs_urm_items(urm), options, &info));
    const recsys_status status = rs_urm_popularity(urm, settings->popularity_half_life, info.popularity);
    if (status == RECSYS_OK)
        *out = info;
    else
        rs_model_info_free(&info);
    return status;
}

recsys_status rs_model_info_copy(const rs_model_info *info, rs_model_info *out)
{
    RS_TRY(make_info(rs_model_items(info), info->notes, info->options, out));
    memcpy(out->popularity, info->popularity, (size_t)info->n_items * sizeof *info->popularity);
    return RECSYS_OK;
}

void rs_model_info_free(rs_model_info *info)
{
    rs_storage_release(info->storage);
    rs_free(info->popularity);
    rs_ids_release(info->item_ids);
    rs_free(info->options);
    rs_free(info->notes);
    *info = (rs_model_info){0};
}
