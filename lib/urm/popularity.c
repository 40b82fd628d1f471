#include "urm/popularity.h"

#include "urm/events.h"
#include "urm/times.h"

static void count_entries(const rs_csr *ratings, double *sums)
{
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        sums[ratings->columns[k]] += rs_csr_value(ratings, k) > 0;
}

static recsys_status weigh_events(const recsys_urm *urm, double half_life, double *sums)
{
    double present = 0;
    RS_TRY(rs_urm_require_times(urm, "popularity_half_life"));
    RS_TRY(rs_urm_present(urm, half_life, &present));
    const rs_csr *ratings = &urm->ratings;
    const rs_events events = rs_urm_events(urm);
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        int64_t event = events.rows.offsets[user];
        for (int64_t entry = ratings->offsets[user]; entry < ratings->offsets[user + 1]; entry++) {
            const int32_t item = ratings->columns[entry];
            double weight = 0;
            for (; event < events.rows.offsets[user + 1] && events.rows.columns[event] == item; event++)
                if (rs_csr_value(&events.rows, event) > 0)
                    weight += rs_decay(events.times[event], present, half_life);
            if (rs_csr_value(ratings, entry) > 0)
                sums[item] += fmin(weight, 1);
        }
    }
    return RECSYS_OK;
}

recsys_status rs_urm_popularity(const recsys_urm *urm, double half_life, float *popularity)
{
    double *sums = NULL;
    RS_TRY(RS_CALLOC(sums, urm->ratings.n_columns));
    recsys_status status = RECSYS_OK;
    if (half_life > 0)
        status = weigh_events(urm, half_life, sums);
    else
        count_entries(&urm->ratings, sums);
    for (int32_t item = 0; item < urm->ratings.n_columns; item++)
        popularity[item] = (float)sums[item];
    rs_free(sums);
    return status;
}
