#include "als/regression.h"

#include "als/draws.h"
#include "kernels/row.h"

/* Columns do not depend on each other, so a task takes a cache line of them through all the features. */
enum { STRIP = RS_CACHE_LINE / sizeof(float) };

typedef struct {
    const rs_regression *regression;
    const rs_run *run;
    rs_watch *watch;
} strip_job;

static recsys_status regress_strip(void *context, int64_t task, int32_t worker)
{
    const strip_job *job = context;
    const rs_regression *self = job->regression;
    const rs_row_kernels *kernels = rs_row_kernels_for(job->run->simd);
    const int64_t start = (self->first_column / STRIP + task) * STRIP, stride = self->deviations.stride;
    const int64_t first = rs_max(self->first_column - start, 0), end = rs_min(self->end_column - start, STRIP);
    const rs_strip strip = {self->deviations.values + start, stride, rs_min(STRIP, stride - start)};
    rs_random random = rs_random_stream(job->run->seed, self->stream + task);

    for (int32_t feature = 0; feature < self->by_feature->n_rows; feature++) {
        const rs_entries rows = rs_row_entries(self->by_feature, feature);
        RS_TRY(rs_watch_work(job->watch, worker, rows.count + 1));
        float sums[STRIP], steps[STRIP] = {0}, *map = self->map + feature * stride + start;
        const float square = kernels->sum_rows(strip, rows.count, rows.indices, rows.values, self->weights, sums);
        if (square == 0)
            continue;
        float rates[2], noises[2];
        for (int part = RS_FACTOR; part <= RS_BIAS; part++) {
            const double curvature = square + self->ridges[part];
            rates[part] = (float)(RS_OVER_RELAXATION / curvature);
            noises[part] = (float)(rs_relaxed_noise() * self->spreads[part] / sqrt(curvature));
        }
        for (int64_t j = first; j < end; j++) {
            const int part = start + j < self->deviations.n_factors ? RS_FACTOR : RS_BIAS;
            steps[j] = rates[part] * (sums[j] - (float)self->ridges[part] * map[j]);
            if (noises[part] > 0)
                steps[j] += noises[part] * rs_draw_normal(&random);
            map[j] += steps[j];
        }
        kernels->subtract_from_rows(strip, rows.count, rows.indices, rows.values, steps);
    }
    return RECSYS_OK;
}

recsys_status rs_regress(const rs_regression *regression, const rs_run *run, rs_watch *watch)
{
    const int64_t n_strips = rs_blocks(regression->end_column, STRIP) - regression->first_column / STRIP;
    const double work = 4.0 * STRIP * n_strips * rs_csr_n_entries(regression->by_feature);
    return rs_watched_for(watch, rs_threads_for(run, work), n_strips, regress_strip,
                          &(strip_job){regression, run, watch});
}
