#include "urm/popularity.h"

#include <float.h>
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
