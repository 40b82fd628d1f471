/* The next item: an item-item model that is fitted to predict each event from those before it. */
#include "slim/defaults.h"
#include "slim/settings.h"

#include "core/budget.h"
#include "sequence/sequence.h"
#include "urm/events.h"

#include <math.h>

/* These and the defaults below were chosen on validation parts of the sets of `tests/bench/run sequences`. */
static const rs_default_weighting weighting = {{.l2_exponent = 0.25}};
enum { FEWEST_NEIGHBOURS = 100, MOST_NEIGHBOURS = 200, TOP_K_OF_INVERSE = 1000 };

/* Its blocks must stay in a thread's cache. */
enum { NEIGHBOUR_LIMIT = 2000 };

static recsys_status settle(rs_slim_settings *settings, const rs_csr *ratings, int32_t top_k)
{
    if (!rs_urm_has_order(settings->treated))
        return rs_fail(RECSYS_ERROR_DATA, "model=next_item needs the order of each user's events: give their times, or "
                                          "read a line of items for each user with format=adjacency");
    if (rs_longest_row(ratings) < 2)
        return rs_fail(RECSYS_ERROR_DATA, "no user has two items, so model=next_item has nothing to learn from");
    rs_timing *timing = &settings->common.timing;
    if (timing->recency_half_life > 0 && !settings->treated->times)
        return rs_fail(RECSYS_ERROR_DATA, "option recency_half_life needs ratings with times");
    timing->recency = isnan(timing->recency) ? 2 : timing->recency;
    const double per_item = fmax(4, (double)rs_csr_n_entries(ratings) / ratings->n_columns);
    if (isnan(settings->weight_exponent))
        settings->weight_exponent = settings->is_textbook ? 1 : round(fmax(45, 100 * pow(per_item / 4, -0.17))) / 100;
    const double l2 = 200 * pow(per_item, 0.3) * rs_slim_value_scale(settings);
    rs_slim_default_to(settings, (rs_penalty){0, l2}, top_k, 0.01, 100);
    return RECSYS_OK;
}

static recsys_status settle_cd(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    (void)options;
    const int64_t per_item = rs_csr_n_entries(ratings) / ratings->n_columns;
    if (settings->neighbours == RS_AUTO)
        settings->neighbours = (int32_t)rs_min(rs_max(per_item, FEWEST_NEIGHBOURS), MOST_NEIGHBOURS);
    if (settings->neighbours == 0 || settings->neighbours > NEIGHBOUR_LIMIT)
        return rs_fail(RECSYS_ERROR_OPTION,
                       "option neighbours=%d: model=next_item takes 1 to %d, and solver=cholesky fits on all items",
                       settings->neighbours, NEIGHBOUR_LIMIT);
    return settle(settings, ratings, 0);
}

static recsys_status settle_cholesky(rs_slim_settings *settings, const recsys_options *options, const rs_csr *ratings)
{
    (void)options;
    return settle(settings, ratings, TOP_K_OF_INVERSE);
}

/* Each event takes the value of its pair in `ratings`, as it does in a query, or 0 if the fit leaves the pair out. */
static recsys_status list_events(const recsys_urm *urm, const rs_csr *ratings, rs_events *out)
{
    RS_TRY(rs_urm_timeline(urm, out));
    rs_csr *events = &out->rows;
    if (!events->values)
        RS_TRY(RS_ALLOC(events->values, rs_csr_n_entries(events)));
    float *of_item = NULL;
    RS_TRY(RS_CALLOC(of_item, ratings->n_columns));
    for (int32_t user = 0; user < events->n_rows; user++) {
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++)
            of_item[ratings->columns[k]] = rs_csr_value(ratings, k);
        for (int64_t k = events->offsets[user]; k < events->offsets[user + 1]; k++)
            events->values[k] = of_item[events->columns[k]];
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++)
            of_item[ratings->columns[k]] = 0;
    }
    rs_free(of_item);
    return RECSYS_OK;
}

/* Least squares adds up chances, so one strong link outvotes the rest of a history. Evidence is nearer to multiplying,
 * and a power under 1 moves that way. It also lifts the small weights, which are noise unless items have many events.
 */
static void flatten(const rs_slim_settings *settings, rs_csr *weights)
{
    const float exponent = (float)settings->weight_exponent, *scales = settings->weighted.source_scales;
    for (int32_t source = 0; source < weights->n_rows; source++)
        for (float *s = weights->values + weights->offsets[source]; s < weights->values + weights->offsets[source + 1];
             s++)
            *s = copysignf(powf(fabsf(*s), exponent), *s) * (scales ? scales[source] : 1);
}

static recsys_status solve(const rs_csr *ratings, const rs_slim_settings *settings, bool inverts, rs_csr *weights,
                           rs_elasticnet_report *report)
{
    rs_run run = settings->run;
    const rs_events all = rs_urm_events(settings->treated);
    const double bytes = (all.times ? 16.0 : 8.0) * (double)rs_csr_n_entries(&all.rows) + 8.0 * all.rows.n_rows;
    RS_TRY(rs_claim_memory(&run, (rs_memory_need){bytes, 0, "model=next_item"}));

    rs_events events = {0};
    recsys_status status = list_events(settings->treated, ratings, &events);
    const rs_sequence_problem problem = {{.ratings = &events.rows,
                                          .nonnegative = settings->nonnegative,
                                          .top_k = settings->top_k,
                                          .tolerance = settings->tolerance,
                                          .max_iterations = settings->max_iterations,
                                          .user_weights = settings->weighted.user_weights,
                                          .l2_scales = settings->weighted.l2_scales},
                                         events.times,
                                         settings->context,
                                         fmax(0, settings->common.timing.recency_half_life),
                                         settings->backward,
                                         {settings->l1, settings->l2}};
    if (status == RECSYS_OK)
        status = inverts ? rs_sequence_invert(&problem, &run, weights, report)
                         : rs_sequence_descend(&problem, settings->neighbours, &run, weights, report);
    if (status == RECSYS_OK)
        flatten(settings, weights);
    rs_events_free(&events);
    return status;
}

static recsys_status solve_cd(const rs_csr *ratings, const rs_slim_settings *settings, const rs_slim_request *request,
                              rs_csr *weights, rs_elasticnet_report *report)
{
    (void)request;
    return solve(ratings, settings, false, weights, report);
}

static recsys_status solve_cholesky(const rs_csr *ratings, const rs_slim_settings *settings,
                                    const rs_slim_request *request, rs_csr *weights, rs_elasticnet_report *report)
{
    (void)request;
    return solve(ratings, settings, true, weights, report);
}

#define ACCEPTED "context|backward|weight_exponent|textbook|l2|top_k|catalogue|memory_limit|" RS_WEIGHTING_NAMES

static const rs_tuning_range ranges[] = {
    {"weight_exponent", 0.3, 1, 1.25},
    {"target_exponent", -0.5, 0.8, 0.1, .scales_targets = true},
    {"backward", 0, 1, 0.15},
    {"context", 0.5, 50, 1.6},
    {"l2", 0.01, 100, 3, .is_relative = true},
    {"l2_exponent", 0, 1, 0.2},
    {"neighbours", 25, 800, 2},
    {NULL},
};

static const rs_slim_algorithm cd = {{"next_item", "cd", &rs_slim_kind, recsys_slim_fit_options,
                                      ACCEPTED "|l1|nonnegative|neighbours|tolerance|max_iterations", rs_slim_fit,
                                      .ranges = ranges, .add_items = rs_slim_add_items},
                                     settle_cd,
                                     solve_cd,
                                     .weighting = &weighting};
static const rs_slim_algorithm cholesky = {{"next_item", "cholesky", &rs_slim_kind, recsys_slim_fit_options, ACCEPTED,
                                            rs_slim_fit, .ranges = ranges, .add_items = rs_slim_add_items},
                                           settle_cholesky,
                                           solve_cholesky,
                                           .weighting = &weighting};
const rs_algorithm *const rs_next_item_cd = &cd.base, *const rs_next_item_cholesky = &cholesky.base;
