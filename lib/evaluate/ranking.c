/* Evaluates a predictor's lists as they are made, so that none is stored. */
#include "core/parallel.h"
#include "core/watch.h"
#include "evaluate/auc.h"
#include "evaluate/hits.h"
#include "predict/filter.h"
#include "predict/stream.h"

#include <math.h>

/* Users for each thread between two reports of progress. */
enum { USERS_PER_REPORT = 2048 };

typedef struct {
    recsys_predictor *predictor;
    const recsys_filter *filter;
    rs_evaluation_settings settings;
    rs_csr candidates; /* a row for each of those held out, or zeroed */
    rs_recorder recorder;
    float *auc_scratch; /* laid out as the held-out entries */
    int32_t first_row;  /* of the current batch */
} ranker;

static void visit(void *context, int32_t worker, const rs_ranking *ranking)
{
    ranker *job = context;
    const int32_t row = job->first_row + ranking->row;
    rs_record_list(&job->recorder, worker, row, ranking->count, ranking->items);
    if (job->settings.auc) {
        recsys_evaluation *evaluation = job->recorder.evaluation;
        const rs_csr *entries = &evaluation->held_out.entries;
        const int64_t start = entries->offsets[row];
        evaluation->auc[row] = rs_auc(entries->n_columns, ranking->all_scores, rs_csr_row_length(entries, row),
                                      entries->columns + start, job->auc_scratch + start);
    }
}

static recsys_status rank_batch(ranker *job, const rs_held_out *held_out, int32_t n_users)
{
    rs_batch batch = {n_users, held_out->users + job->first_row,
                      .n = (int32_t)rs_min(job->settings.cutoff, held_out->entries.n_columns), .filter = job->filter,
                      .all_scores = job->settings.auc};
    int64_t *offsets = NULL;
    if (job->candidates.offsets) {
        const int64_t *starts = job->candidates.offsets + job->first_row;
        RS_TRY(RS_ALLOC(offsets, n_users + INT64_C(1)));
        for (int64_t row = 0; row <= n_users; row++)
            offsets[row] = starts[row] - starts[0];
        batch.candidate_offsets = offsets;
        batch.candidates = job->candidates.columns + starts[0];
    }
    const recsys_status status =
        rs_predictor_stream(job->predictor, rs_predictor_threads(job->predictor), &batch, visit, job);
    rs_free(offsets);
    return status;
}

static recsys_status rank_users(ranker *job, recsys_evaluation *evaluation)
{
    const rs_csr *entries = &evaluation->held_out.entries;
    const int32_t workers = rs_workers(rs_predictor_threads(job->predictor), entries->n_rows);
    RS_TRY(rs_recorder_open(evaluation, job->settings.cutoff, workers, &job->recorder));
    if (job->settings.auc) {
        RS_TRY(RS_ALLOC(evaluation->auc, entries->n_rows));
        RS_TRY(RS_ALLOC(job->auc_scratch, rs_csr_n_entries(entries)));
    }

    rs_watch watch = {&job->settings.run, entries->n_rows};
    const int32_t step = job->settings.run.progress ? workers * USERS_PER_REPORT : entries->n_rows;
    while (job->first_row < entries->n_rows) {
        const int32_t n_users = (int32_t)rs_min(step, entries->n_rows - job->first_row);
        RS_TRY(rank_batch(job, &evaluation->held_out, n_users));
        job->first_row += n_users;
        RS_TRY(rs_watch_report(&watch, job->first_row, NAN));
    }
    return RECSYS_OK;
}

/* Histories that hold the whole test part would give every model 0. */
static recsys_status check_listable(const ranker *job, const int64_t *counts)
{
    if (counts[RECSYS_COUNT_SEEN_ENTRIES] < counts[RECSYS_COUNT_ENTRIES] || job->settings.seen_entries == RS_EXCLUDE ||
        (job->filter && job->filter->includes_seen))
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_DATA, "every test entry is in its user's history, so no list can hold any: give the "
                                      "predictor only the training part, or pass a filter that includes seen items");
}

/* `candidates` may be NULL, for the whole catalogue. */
static recsys_status evaluate(recsys_predictor *predictor, const recsys_urm *test, const recsys_urm *candidates,
                              const recsys_filter *filter, const recsys_options *options, recsys_evaluation **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    RS_REQUIRE(test);
    RS_REQUIRE(out);
    ranker job = {predictor, filter};
    RS_TRY(rs_evaluation_settings_read(options, &job.settings));
    const rs_known known = rs_known_to_predictor(predictor);
    recsys_evaluation *evaluation = NULL;
    RS_TRY(rs_evaluation_new(&known, test, &job.settings, &evaluation));

    recsys_status status = check_listable(&job, evaluation->held_out.counts);
    if (status == RECSYS_OK && candidates)
        status = rs_held_out_with_candidates(&evaluation->held_out, &known, test, candidates, &job.candidates);
    if (status == RECSYS_OK)
        status = rank_users(&job, evaluation);
    rs_recorder_close(&job.recorder);
    rs_csr_free(&job.candidates);
    rs_free(job.auc_scratch);
    return rs_evaluation_finish(status, evaluation, out);
}

recsys_status recsys_evaluate(recsys_predictor *predictor, const recsys_urm *test, const recsys_filter *filter,
                              const recsys_options *options, recsys_evaluation **out)
{
    return evaluate(predictor, test, NULL, filter, options, out);
}

recsys_status recsys_evaluate_candidates(recsys_predictor *predictor, const recsys_urm *test,
                                         const recsys_urm *candidates, const recsys_filter *filter,
                                         const recsys_options *options, recsys_evaluation **out)
{
    RS_REQUIRE(candidates);
    return evaluate(predictor, test, candidates, filter, options, out);
}
