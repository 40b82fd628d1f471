/* Evaluates lists made elsewhere. */
#include "evaluate/hits.h"
#include "urm/urm.h"

#include <inttypes.h>

typedef struct {
    int32_t n;
    const int32_t *items;
    rs_evaluation_settings settings;
    float *popularity;
    int32_t *listed_for; /* for each item, 1 + the latest user whose list holds it */
    rs_recorder recorder;
    recsys_evaluation *evaluation;
} list_job;

static recsys_status check_list(list_job *job, const recsys_urm *train, int32_t user, const int32_t *list)
{
    const int32_t n_items = train->ratings.n_columns;
    for (int32_t rank = 0; rank < job->n; rank++) {
        const int32_t item = list[rank];
        if (item < -1 || item >= n_items) {
            char label[RS_LABEL_SIZE];
            return rs_fail(RECSYS_ERROR_ARGUMENT,
                           "the list of user %s holds item %" PRId32 ", but there are %" PRId32 " items",
                           rs_label(train->user_ids, user, label), item, n_items);
        }
        if (item < 0)
            continue;
        if (job->listed_for[item] == user + 1) {
            const rs_entry_label label = rs_urm_label(train, user, item);
            return rs_fail(RECSYS_ERROR_ARGUMENT, "the list of user %s holds item %s twice", label.user, label.item);
        }
        job->listed_for[item] = user + 1;
    }
    return RECSYS_OK;
}

static recsys_status record_lists(list_job *job, const recsys_urm *train, const recsys_urm *test)
{
    const rs_csr *ratings = &train->ratings;
    RS_TRY(RS_CALLOC(job->listed_for, ratings->n_columns));
    RS_TRY(RS_CALLOC(job->popularity, ratings->n_columns));
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        job->popularity[ratings->columns[k]]++;
    const rs_known known = {rs_urm_users(train), rs_urm_items(train), ratings, job->popularity};
    RS_TRY(rs_evaluation_new(&known, test, &job->settings, &job->evaluation));
    RS_TRY(rs_recorder_open(job->evaluation, job->settings.cutoff, 1, &job->recorder));

    const rs_held_out *held_out = &job->evaluation->held_out;
    for (int32_t row = 0; row < held_out->entries.n_rows; row++) {
        const int32_t user = held_out->users[row];
        const int32_t *list = user < 0 ? NULL : job->items + (int64_t)user * job->n;
        if (list)
            RS_TRY(check_list(job, train, user, list));
        rs_record_list(&job->recorder, 0, row, list ? (int32_t)rs_min(job->n, job->settings.cutoff) : 0, list);
    }
    return RECSYS_OK;
}

recsys_status recsys_evaluate_lists(const recsys_urm *train, const recsys_urm *test, int32_t n, const int32_t *items,
                                    const recsys_options *options, recsys_evaluation **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(train);
    RS_REQUIRE(test);
    RS_REQUIRE(items);
    RS_REQUIRE(out);
    if (n < 1)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n is %" PRId32 ": a list needs at least one place", n);
    list_job job = {n, items};
    RS_TRY(rs_evaluation_settings_read(options, &job.settings));
    RS_TRY(rs_options_refuse(options, "auc", "lists, which have no scores"));
    if (!recsys_options_get(options, "cutoff"))
        job.settings.cutoff = n;

    const recsys_status status = record_lists(&job, train, test);
    rs_recorder_close(&job.recorder);
    rs_free(job.popularity);
    rs_free(job.listed_for);
    return rs_evaluation_finish(status, job.evaluation, out);
}
