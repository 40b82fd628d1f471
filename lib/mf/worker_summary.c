/* What the workers tell each other before they start. The sums are a report for each worker, which all the others leave
 * at 0, and then each item's popularity and its number of entries, which all but its owner leave at 0. */
#include "mf/worker.h"

#include "core/random.h"
#include "mf/item_weights.h"
#include "urm/fingerprint.h"
#include "urm/times.h"

#include <math.h>
#include <string.h>

/* All doubles, so the hashes keep 32 bits. */
typedef struct {
    double is_present;
    double options_hash, layout_hash;
    double entry_hashes[2]; /* by RS_USERS and RS_ITEMS */
    double latest;          /* the time at which an entry counts as 1 in the popularity */
    rs_rating_tally tally;  /* of the worker's rows */
    rs_degree_tally degrees[2];
} report;

enum { REPORT_SIZE = sizeof(report) / sizeof(double) };

static double *popularity_sums(const recsys_als_worker *worker)
{
    return worker->sums + (int64_t)worker->n_workers * REPORT_SIZE;
}

static double *item_counts(const recsys_als_worker *worker)
{
    return popularity_sums(worker) + worker->sides[RS_ITEMS].count;
}

int64_t rs_worker_summary_size(const recsys_als_worker *worker)
{
    return (int64_t)worker->n_workers * REPORT_SIZE + 2 * (int64_t)worker->sides[RS_ITEMS].count;
}

/* A sum over the entries, so that all the workers' rows give the same total as all their columns. */
static uint32_t hash_entries(const rs_csr *block, int32_t first_row, int32_t side)
{
    const int row_shift = side == RS_USERS ? 32 : 0;
    uint64_t sum = 0;
    for (int32_t row = 0; row < block->n_rows; row++)
        for (int64_t k = block->offsets[row]; k < block->offsets[row + 1]; k++) {
            const float value = rs_csr_value(block, k);
            uint32_t bits = 0;
            memcpy(&bits, &value, sizeof bits);
            rs_random cell = {(uint64_t)(first_row + row) << row_shift | (uint64_t)block->columns[k]
                                                                             << (32 - row_shift)};
            sum += (rs_random_bits(&cell) | 1) * ((uint64_t)bits + 1);
        }
    return (uint32_t)sum;
}

static void report_ratings(const recsys_als_worker *worker, const recsys_urm *ratings, report *own)
{
    own->layout_hash =
        (uint32_t)rs_fingerprint_axis(rs_fingerprint_axis(0, rs_urm_users(ratings)), rs_urm_items(ratings));
    for (int32_t side = 0; side < RS_COUNT(worker->sides); side++) {
        const rs_worker_side *block = &worker->sides[side];
        own->entry_hashes[side] = hash_entries(&block->ratings, worker->index * block->block_size, side);
        for (int32_t row = 0; row < block->ratings.n_rows; row++)
            rs_tally_degree(&own->degrees[side], rs_csr_row_length(&block->ratings, row));
    }
    const rs_csr *items = &worker->sides[RS_ITEMS].ratings;
    for (int32_t row = 0; row < items->n_rows; row++)
        item_counts(worker)[row * worker->n_workers + worker->index] = rs_csr_row_length(items, row);
    rs_tally_ratings(&worker->sides[RS_USERS].ratings, &own->tally);
}

/* The instruction set counts: it sets the padding, and every worker must find the very same eigenvectors. */
static recsys_status report_options(const recsys_als_worker *worker, report *own)
{
    char *text = NULL;
    RS_TRY(rs_options_describe(recsys_mf_fit_options(), &worker->settings, NULL, &text));
    const uint64_t simd = 2 * (uint64_t)worker->settings.run.simd + !rs_options_find(worker->options, "simd");
    own->options_hash = (uint32_t)rs_fingerprint_array(simd, text, (int64_t)strlen(text), 1);
    rs_free(text);
    return RECSYS_OK;
}

static recsys_status report_popularity(recsys_als_worker *worker, const recsys_urm *ratings, report *own)
{
    recsys_model *model = &worker->model->base;
    RS_TRY(rs_model_describe(model, ratings, &worker->settings.common, ""));
    if (worker->n_workers > 1)
        model->fingerprint = 0; /* each may hold only a part of the ratings */
    for (int64_t item = worker->index; item < model->n_items; item += worker->n_workers)
        popularity_sums(worker)[item] = model->popularity[item];
    if (worker->settings.common.popularity_half_life == 0)
        return RECSYS_OK;
    return rs_urm_present(ratings, worker->settings.common.popularity_half_life, &own->latest);
}

recsys_status rs_worker_summarise(recsys_als_worker *worker, const recsys_urm *ratings)
{
    RS_TRY(RS_CALLOC(worker->sums, rs_worker_summary_size(worker)));
    report *own = (report *)worker->sums + worker->index;
    own->is_present = 1;
    worker->model->user_ids = rs_ids_retain(ratings->user_ids);
    report_ratings(worker, ratings, own);
    RS_TRY(report_options(worker, own));
    return report_popularity(worker, ratings, own);
}

static recsys_status check_agreement(const report *reports, int32_t n_workers)
{
    double difference = 0;
    for (int32_t worker = 0; worker < n_workers; worker++) {
        const report *each = &reports[worker];
        if (each->is_present != 1)
            return rs_fail(RECSYS_ERROR_DATA, "the summary has worker %d's part %g times: add up each worker's once",
                           worker, each->is_present);
        if (each->options_hash != reports->options_hash)
            return rs_fail(RECSYS_ERROR_DATA,
                           "worker %d has other options or another instruction set than worker 0; on unlike CPUs, give "
                           "all the same option simd, and on unlike parts of the ratings the same values and value_cap",
                           worker);
        if (each->layout_hash != reports->layout_hash)
            return rs_fail(RECSYS_ERROR_DATA, "worker %d has other users or items than worker 0", worker);
        difference += each->entry_hashes[RS_USERS] - each->entry_hashes[RS_ITEMS];
    }
    if (fmod(difference, 0x1p32) != 0)
        return rs_fail(RECSYS_ERROR_DATA, "the workers' rows and their columns hold different ratings: each worker "
                                          "needs every entry of its own users and of its own items");
    return RECSYS_OK;
}

static rs_rating_summary add_reports(const recsys_als_worker *worker, const report *reports)
{
    rs_rating_summary summary = {worker->sides[RS_USERS].count, worker->sides[RS_ITEMS].count};
    rs_rating_tally tally = {0};
    rs_degree_tally users = {0}, items = {0};
    for (const report *each = reports; each < reports + worker->n_workers; each++) {
        rs_add_degrees(&users, &each->degrees[RS_USERS]);
        rs_add_degrees(&items, &each->degrees[RS_ITEMS]);
        rs_add_tally(&tally, &each->tally);
    }
    rs_summarise_tally(&tally, &summary);
    rs_summarise_degrees(&users, &items, &summary);
    return summary;
}

/* Each worker has counted ages from the latest entry that it knows of. */
static void take_popularity(const recsys_als_worker *worker, const report *reports, float *popularity)
{
    const double half_life = worker->settings.common.popularity_half_life, *sums = popularity_sums(worker);
    double latest = reports->latest;
    for (int32_t owner = 0; owner < worker->n_workers; owner++)
        latest = fmax(latest, reports[owner].latest);
    for (int32_t owner = 0; owner < worker->n_workers; owner++) {
        const double decay = half_life > 0 ? exp2((reports[owner].latest - latest) / half_life) : 1;
        for (int64_t item = owner; item < worker->sides[RS_ITEMS].count; item += worker->n_workers)
            popularity[item] = sums[item] > 0 ? (float)fmax(sums[item] * decay, FLT_MIN) : 0;
    }
}

recsys_status rs_worker_settle(recsys_als_worker *worker, rs_rating_summary *summary)
{
    const report *reports = (const report *)worker->sums;
    RS_TRY(check_agreement(reports, worker->n_workers));
    *summary = add_reports(worker, reports);
    RS_TRY(rs_mf_settle(worker->options, summary, &worker->settings));

    recsys_mf *model = worker->model;
    take_popularity(worker, reports, model->base.popularity);
    rs_free(model->base.options);
    model->base.options = NULL;
    return rs_mf_record_settings(&worker->settings, summary, model, &model->base.options);
}

static recsys_status spell_out_values(rs_csr *matrix)
{
    if (matrix->values)
        return RECSYS_OK;
    RS_TRY(RS_ALLOC(matrix->values, rs_csr_n_entries(matrix)));
    for (int64_t k = 0; k < rs_csr_n_entries(matrix); k++)
        matrix->values[k] = 1;
    return RECSYS_OK;
}

recsys_status rs_worker_weigh_items(recsys_als_worker *worker)
{
    rs_loss *loss = &worker->model->loss;
    if (loss->item_exponent == 0)
        return RECSYS_OK;
    const int32_t n_workers = worker->n_workers, block_size = worker->sides[RS_ITEMS].block_size;
    rs_csr *users = &worker->sides[RS_USERS].ratings, *items = &worker->sides[RS_ITEMS].ratings;
    RS_TRY(rs_weigh_counts(loss, worker->sides[RS_ITEMS].count, item_counts(worker), &worker->item_weights));
    RS_TRY(spell_out_values(users));
    RS_TRY(spell_out_values(items));
    for (int64_t k = 0; k < rs_csr_n_entries(users); k++)
        users->values[k] *=
            worker->item_weights[users->columns[k] % block_size * n_workers + users->columns[k] / block_size];
    for (int32_t row = 0; row < items->n_rows; row++)
        for (int64_t k = items->offsets[row]; k < items->offsets[row + 1]; k++)
            items->values[k] *= worker->item_weights[row * n_workers + worker->index];
    return RECSYS_OK;
}
