/* Fitting one shard, or finding it fitted already. */
#include <recsys/shards.h>
#include <recsys/store.h>

#include "core/top_k.h"
#include "slim/settings.h"
#include "slim/shard.h"
#include "urm/events.h"
#include "urm/fingerprint.h"
#include "urm/popularity.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

typedef struct {
    const recsys_urm *ratings;
    rs_slim_settings settings;
    rs_shard shard;
    rs_slim_part part;
    bool *is_target;
} shard_job;

/* Of all that the model depends on: the times count only where they weigh the popularity or a trend. */
static void take_fingerprints(shard_job *job)
{
    const recsys_urm *urm = job->ratings;
    const rs_events events = rs_urm_events(urm);
    const rs_model_settings *common = &job->settings.common;
    const double *times = common->popularity_half_life > 0 || common->timing.trend > 0 ? events.times : NULL;
    uint64_t hash = rs_fingerprint_csr(rs_fingerprint_axis(0, rs_urm_items(urm)), &urm->ratings);
    if (urm->features)
        hash = rs_fingerprint_csr(hash, &urm->features->matrix);
    job->part.ratings_hash = (int64_t)rs_fingerprint_array(hash, times, rs_csr_n_entries(&events.rows), sizeof *times);

    const recsys_slim *start = job->settings.warm_start;
    if (start)
        job->part.start_hash =
            (int64_t)rs_fingerprint_csr(rs_fingerprint_axis(0, rs_model_items(&start->base)), &start->weights);
}

static recsys_status plan(const recsys_urm *ratings, rs_shard shard, const recsys_options *options, shard_job *job)
{
    RS_REQUIRE(ratings);
    if (shard.index < 0 || shard.index >= shard.count)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "index is %d and n_shards is %d: expected 0 <= index < n_shards",
                       shard.index, shard.count);
    *job = (shard_job){.ratings = ratings, .shard = shard};
    const rs_algorithm *algorithm = NULL;
    RS_TRY(rs_algorithm_choose(&rs_slim_kind, options, &algorithm));
    RS_TRY(rs_slim_settings_read(algorithm, options, ratings, &job->settings));
    if (!job->settings.algorithm->has_shards)
        return rs_fail(RECSYS_ERROR_OPTION, "solver=%s of model=%s has no shards", algorithm->solver, algorithm->model);
    job->ratings = job->settings.joined ? job->settings.joined : ratings;
    take_fingerprints(job);
    return RECSYS_OK;
}

/* Items of like popularity cost about the same, so they are dealt out in that order. */
static recsys_status deal_targets(shard_job *job)
{
    const int32_t n_items = job->ratings->ratings.n_columns;
    float *popularity = rs_alloc(n_items, sizeof *popularity);
    int32_t *order = rs_alloc(n_items, sizeof *order);
    recsys_status status = popularity && order ? RS_CALLOC(job->is_target, n_items) : RECSYS_ERROR_MEMORY;
    if (status == RECSYS_OK)
        status = rs_urm_popularity(job->ratings, 0, popularity);
    if (status == RECSYS_OK)
        status = rs_order_by_score(n_items, popularity, order);
    for (int32_t rank = 0; status == RECSYS_OK && rank < n_items; rank++) {
        const bool is_ours = rank % job->shard.count == job->shard.index;
        job->is_target[order[rank]] = is_ours;
        job->part.objectives[order[rank]] = is_ours ? 0 : NAN;
    }
    rs_free(popularity);
    rs_free(order);
    return status;
}

/* A shard that ended early would pass for a finished one. */
static int32_t cancel_on_stop(void *context, int64_t done, int64_t total, double objective)
{
    const int32_t answer = rs_run_ask(context, done, total, objective);
    return answer == RECSYS_STOP ? RECSYS_CANCEL : answer;
}

static recsys_status solve(shard_job *job, recsys_slim *model)
{
    RS_TRY(RS_ALLOC(job->part.objectives, job->ratings->ratings.n_columns));
    rs_slim_request request = {.objectives = job->part.objectives};
    if (job->settings.deals_shards)
        request.shard = job->shard;
    else
        RS_TRY(deal_targets(job));
    request.is_target = job->is_target;

    rs_slim_settings settings = job->settings;
    settings.run.progress = settings.run.progress ? cancel_on_stop : NULL;
    settings.run.progress_context = &job->settings.run;
    return rs_slim_solve(job->ratings, &settings, request, &model);
}

static recsys_status fit(shard_job *job, recsys_slim **out)
{
    recsys_slim *model = NULL;
    RS_TRY(rs_model_new(&rs_slim_kind, &model));
    const recsys_status status = solve(job, model);
    model->base.shard = job->shard;
    model->part = job->part;
    rs_free(job->is_target);
    return rs_model_finish(model, status, out);
}

recsys_status recsys_slim_fit_shard(const recsys_urm *ratings, int32_t index, int32_t n_shards,
                                    const recsys_options *options, recsys_slim **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    shard_job job = {0};
    recsys_status status = plan(ratings, (rs_shard){index, n_shards}, options, &job);
    if (status == RECSYS_OK)
        status = fit(&job, out);
    rs_slim_settings_free(&job.settings);
    return status;
}

static recsys_status check_saved(const recsys_slim *saved, const char *path, const shard_job *job)
{
    char *options = NULL;
    RS_TRY(rs_algorithm_describe(&job->settings.algorithm->base, &job->settings, job->settings.unused, &options));
    recsys_status status =
        rs_slim_check_same_fit(saved, path, job->shard.count, &job->part, options, "the shard asked for");
    rs_free(options);
    if (status == RECSYS_OK && saved->base.shard.index != job->shard.index)
        status =
            rs_fail(RECSYS_ERROR_DATA, "%s is shard %d, not shard %d", path, saved->base.shard.index, job->shard.index);
    return status == RECSYS_OK ? status : rs_fail(status, "%s; remove the file to fit afresh", recsys_last_error());
}

static recsys_status load_or_fit(shard_job *job, const char *path, recsys_slim **out)
{
    recsys_slim *shard = NULL;
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        RS_TRY(fit(job, &shard));
        return rs_model_finish(shard, recsys_slim_save(shard, path), out);
    }
    RS_TRY(recsys_slim_load(path, NULL, &shard));
    return rs_model_finish(shard, check_saved(shard, path, job), out);
}

recsys_status recsys_slim_load_or_fit_shard(const recsys_urm *ratings, int32_t index, int32_t n_shards,
                                            const recsys_options *options, const char *path, recsys_slim **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(path);
    RS_REQUIRE(out);
    shard_job job = {0};
    recsys_status status = plan(ratings, (rs_shard){index, n_shards}, options, &job);
    if (status == RECSYS_OK)
        status = load_or_fit(&job, path, out);
    rs_slim_settings_free(&job.settings);
    return status;
}
