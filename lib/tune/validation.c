#include "tune/validation.h"

#include <recsys/split.h>

#include "urm/events.h"

#include <inttypes.h>
#include <string.h>

enum {
    SCORED_ENTRIES = 100000, /* enough to tell a gain of half a percent; a sample of the users gives that many */
    ORDERED_USERS = 1000,    /* enough to tell whether the histories are sorted */
};

recsys_status rs_validation_check(rs_validation *validation, const recsys_urm *ratings)
{
    const rs_validation_settings *settings = &validation->settings;
    if (rs_find_word("auto", settings->metric) != 0 &&
        rs_metric_parse(settings->metric, &validation->metric) != RECSYS_OK)
        return rs_fail(RECSYS_ERROR_OPTION, "option metric: %s", recsys_last_error());
    if (settings->method >= RS_VALIDATE_TIME && !rs_urm_has_order(ratings))
        return rs_fail(RECSYS_ERROR_DATA, "validation=%s needs times or an order, and the ratings have neither",
                       settings->method == RS_VALIDATE_TIME ? "time" : "last_k");
    return RECSYS_OK;
}

/* Counts, for each way of sorting, the steps from one item to the next that go up and that go down. */
static void count_step(const rs_ids *ids, int32_t from, int32_t to, int64_t steps[3][2])
{
    const char *a = ids ? rs_ids_name(ids, from) : "", *b = ids ? rs_ids_name(ids, to) : "";
    const int as_text = ids ? strcmp(a, b) : from - to;
    const int64_t longer = (int64_t)strlen(a) - (int64_t)strlen(b);
    steps[0][from < to]++;
    steps[1][as_text < 0]++;
    steps[2][longer != 0 ? longer < 0 : as_text < 0]++;
}

/* Lines that are sorted by the items' indices or ids, as text or as numbers, say nothing of time. */
static recsys_status find_true_order(const recsys_urm *urm, bool *has_order)
{
    *has_order = urm->times != NULL;
    if (urm->times || !urm->is_sequence)
        return RECSYS_OK;
    const rs_events events = rs_urm_events(urm);
    const rs_csr *rows = &events.rows;
    rs_moment *scratch = NULL;
    RS_TRY(RS_ALLOC(scratch, 2 * rs_longest_row(rows)));
    int64_t steps[3][2] = {{0}};
    for (int64_t user = 0; user < rows->n_rows; user += 1 + rows->n_rows / ORDERED_USERS) {
        const rs_moment *order = rs_order_events(&events, (int32_t)user, scratch);
        const int32_t *items = rows->columns + rows->offsets[user];
        for (int32_t k = 1; k < rs_csr_row_length(rows, (int32_t)user); k++)
            if (items[order[k - 1].position] != items[order[k].position])
                count_step(urm->item_ids, items[order[k - 1].position], items[order[k].position], steps);
    }
    rs_free(scratch);
    *has_order = true;
    for (int32_t way = 0; way < RS_COUNT(steps); way++)
        *has_order &= 50 * rs_min(steps[way][0], steps[way][1]) > steps[way][0] + steps[way][1];
    return RECSYS_OK;
}

static recsys_status hold_out(rs_validation *validation, const recsys_urm *ratings, const char *method,
                              bool takes_fraction, const char *description)
{
    rs_validation_free(validation);
    validation->description = description;
    char text[128];
    rs_format(text, sizeof text, "method=%s seed=%" PRId64, method, validation->run->seed);
    recsys_options *options = NULL;
    RS_TRY(recsys_options_parse(text, &options));
    recsys_status status =
        takes_fraction ? recsys_options_set_number(options, "fraction", validation->settings.fraction) : RECSYS_OK;
    if (status == RECSYS_OK)
        status = recsys_urm_split(ratings, options, &validation->train, &validation->test);
    recsys_options_free(options);
    if (status == RECSYS_ERROR_DATA)
        rs_set_error("cannot hold out a validation set: %s", recsys_last_error());
    return status;
}

static double share_of_newcomers(const rs_csr *train, const rs_csr *test)
{
    int64_t count = 0;
    for (int32_t user = 0; user < test->n_rows; user++)
        count += rs_csr_row_length(train, user) == 0 ? rs_csr_row_length(test, user) : 0;
    return (double)count / (double)rs_csr_n_entries(test);
}

/* Where users come and go, as sessions do, most of the latest events are of users without a past, on whom no model can
 * show what it makes of one. And of decayed ratings, the earlier part is on a far smaller scale than the whole. */
static recsys_status hold_out_latest(rs_validation *validation, const recsys_urm *ratings)
{
    if (ratings->times && !(ratings->half_life > 0)) {
        const recsys_status status = hold_out(validation, ratings, "time", true, "the latest events");
        if (status != RECSYS_ERROR_DATA) {
            RS_TRY(status);
            if (share_of_newcomers(&validation->train->ratings, &validation->test->ratings) < 0.5)
                return RECSYS_OK;
            validation->omits_newcomers = true;
        }
    }
    return hold_out(validation, ratings, "last_fraction", true, "the end of each user's history");
}

/* A list without times does not say which of its ends is the present, unless the caller does. Either end is still a
 * truer test than entries at random, whose neighbours in the list give them away. */
static recsys_status choose_and_hold_out(rs_validation *validation, const recsys_urm *ratings)
{
    const bool is_auto = validation->settings.method == RS_VALIDATE_AUTO;
    int32_t method = validation->settings.method;
    bool has_order = false;
    RS_TRY(find_true_order(ratings, &has_order));
    if (is_auto)
        method = has_order ? RS_VALIDATE_TIME : RS_VALIDATE_RANDOM;
    validation->follows_order = method != RS_VALIDATE_RANDOM && (ratings->times || !is_auto);
    if (method == RS_VALIDATE_TIME)
        return hold_out_latest(validation, ratings);
    return method == RS_VALIDATE_RANDOM ? hold_out(validation, ratings, "random", true, "entries at random")
                                        : hold_out(validation, ratings, "last_k", false, "each user's last event");
}

recsys_status rs_validation_split(rs_validation *validation, const recsys_urm *ratings, const recsys_urm *test)
{
    if (test) {
        validation->train = rs_urm_retain(ratings);
        validation->test = rs_urm_retain(test);
        validation->n_users = INT32_MAX;
        validation->follows_order = ratings->times != NULL;
        return RECSYS_OK;
    }
    RS_TRY(choose_and_hold_out(validation, ratings));
    const rs_csr *entries = &validation->test->ratings;
    int64_t n_users = 0;
    for (int32_t user = 0; user < entries->n_rows; user++)
        n_users += rs_csr_row_length(entries, user) > 0;
    validation->n_users = (int32_t)rs_min(n_users, rs_blocks(n_users * SCORED_ENTRIES, rs_csr_n_entries(entries)));
    return RECSYS_OK;
}

void rs_validation_free(rs_validation *validation)
{
    recsys_urm_free(validation->train);
    recsys_urm_free(validation->test);
    validation->train = validation->test = NULL;
}

static recsys_status settle_metric(rs_validation *validation, bool predicts_ratings)
{
    rs_validation_settings *settings = &validation->settings;
    if (rs_find_word("auto", settings->metric) == 0)
        settings->metric = predicts_ratings ? "rmse" : "ndcg@20";
    RS_TRY(rs_metric_parse(settings->metric, &validation->metric));
    if (rs_metric_is_error(validation->metric) && !predicts_ratings)
        return rs_fail(RECSYS_ERROR_OPTION,
                       "option metric=%s needs a model of ratings, but this one only ranks: tune on ndcg@20, or fix "
                       "loss=observed or feedback=explicit",
                       settings->metric);
    return RECSYS_OK;
}

static recsys_status evaluate(const rs_validation *validation, recsys_predictor *predictor, recsys_options *options,
                              recsys_evaluation **out)
{
    RS_TRY(recsys_options_set_number(options, "max_users", validation->n_users));
    if (rs_metric_is_error(validation->metric))
        return recsys_evaluate_ratings(predictor, validation->test, options, out);
    if (!isnan(validation->settings.min_value))
        RS_TRY(recsys_options_set_number(options, "min_value", validation->settings.min_value));
    if (validation->metric.kind == RS_AUC)
        RS_TRY(recsys_options_set(options, "auc", "true"));
    if (validation->metric.k > 0)
        RS_TRY(recsys_options_set_number(options, "cutoff", validation->metric.k));
    return recsys_evaluate(predictor, validation->test, NULL, options, out);
}

recsys_status rs_validation_score(rs_validation *validation, const recsys_model *model, const recsys_options *serving,
                                  rs_score *out)
{
    RS_TRY(settle_metric(validation, model->predicts_ratings));
    recsys_options *options = NULL;
    recsys_predictor *predictor = NULL;
    RS_TRY(recsys_options_copy(NULL, &options));
    recsys_status status = recsys_options_set_progress(options, serving->progress, serving->progress_context);
    if (status == RECSYS_OK)
        status = recsys_predictor_from_model(model, validation->train, serving, &predictor);
    if (status == RECSYS_OK)
        status = evaluate(validation, predictor, options, &out->evaluation);
    if (status == RECSYS_OK)
        status = recsys_evaluation_metric(out->evaluation, validation->settings.metric, &out->value);
    recsys_predictor_free(predictor);
    recsys_options_free(options);
    return status;
}

bool rs_validation_is_better(const rs_validation *validation, rs_score score, rs_score other, double confidence)
{
    if (!(rs_validation_gain(validation, score.value, other.value) > 0))
        return false;
    if (validation->metric.kind == RS_COVERAGE) /* no mean over users, so it has no interval */
        return true;
    double difference = 0, low = 0, high = 0;
    return recsys_evaluation_compare(score.evaluation, other.evaluation, validation->settings.metric, confidence,
                                     &difference, &low, &high) == RECSYS_OK &&
           (low > 0 || high < 0);
}
