/* The methods that follow time give every event a side. The others give every entry one, which all its events take,
 * since a repeat would give a held-out pair away. The two parts are then selected by side. */
#include <recsys/split.h>

#include "core/random.h"
#include "core/run.h"
#include "urm/events.h"
#include "urm/times.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { RANDOM, K_FOLD, LEAVE_K_OUT, LAST_K, TIME, USERS, LAST_FRACTION };
enum { TRAIN, TEST, NEITHER };

typedef struct {
    int32_t method;
    double fraction;
    int32_t folds, fold, k;
    double cutoff, until;
    rs_run run;
} split_settings;

#define FIELD(name) offsetof(split_settings, name)

static const rs_option rows[] = {
    {"method", RS_CHOICE, FIELD(method), "random", "What to hold out",
     .choices = "random|k_fold|leave_k_out|last_k|time|users|last_fraction"},
    {"fraction", RS_REAL, FIELD(fraction), "0.2", "random, time, users, last_fraction: the share to hold out",
     .maximum = 1},
    {"folds", RS_INT32, FIELD(folds), "5", "k_fold: the number of parts", .minimum = 2, .maximum = INT32_MAX},
    {"fold", RS_INT32, FIELD(fold), "0", "k_fold: the part to hold out, from 0", .maximum = INT32_MAX},
    {"k", RS_INT32, FIELD(k), "1", "leave_k_out, last_k: how many to hold out of each user", .minimum = 1,
     .maximum = INT32_MAX},
    {"cutoff", RS_REAL, FIELD(cutoff), "auto", "time: the first time of the test part; auto follows from fraction",
     .minimum = -DBL_MAX, .maximum = DBL_MAX},
    {"until", RS_REAL, FIELD(until), "auto", "time: the first time after the test part; auto is none",
     .minimum = -DBL_MAX, .maximum = DBL_MAX},
    RS_SEED_OPTION(split_settings, run),
};

static const struct {
    const char *name, *refused;
} methods[] = {
    [RANDOM] = {"method=random", "folds|fold|k|cutoff|until"},
    [K_FOLD] = {"method=k_fold", "fraction|k|cutoff|until"},
    [LEAVE_K_OUT] = {"method=leave_k_out", "fraction|folds|fold|cutoff|until"},
    [LAST_K] = {"method=last_k", "fraction|folds|fold|cutoff|until"},
    [TIME] = {"method=time", "folds|fold|k"},
    [USERS] = {"method=users", "folds|fold|k|cutoff|until"},
    [LAST_FRACTION] = {"method=last_fraction", "folds|fold|k|cutoff|until"},
};

const recsys_option_table *recsys_urm_split_options(void)
{
    static const recsys_option_table table = {"recsys_urm_split", rows, RS_COUNT(rows)};
    return &table;
}

static bool takes_latest(int32_t method)
{
    return method == LAST_K || method == LAST_FRACTION;
}

static recsys_status read_settings(const recsys_urm *urm, const recsys_options *options, split_settings *settings)
{
    RS_TRY(rs_options_read(options, recsys_urm_split_options(), settings));
    const char *method = methods[settings->method].name;
    RS_TRY(rs_options_refuse(options, methods[settings->method].refused, method));
    if (!isnan(settings->cutoff))
        RS_TRY(rs_options_refuse(options, "fraction", "a split at a given cutoff"));
    if (settings->fold >= settings->folds)
        return rs_fail(RECSYS_ERROR_OPTION, "option fold=%" PRId32 ": folds count from 0, and there are %" PRId32,
                       settings->fold, settings->folds);
    if ((takes_latest(settings->method) && !rs_urm_has_order(urm)) || (settings->method == TIME && !urm->times))
        return rs_fail(RECSYS_ERROR_DATA, "%s needs times, and the matrix has none", method);
    return RECSYS_OK;
}

/* Selection sampling: true with the chance that leaves exactly *wanted of the *left still to come chosen. */
static bool choose(rs_random *random, int64_t *wanted, int64_t *left)
{
    const bool is_chosen = rs_random_below(random, (*left)--) < *wanted;
    *wanted -= is_chosen;
    return is_chosen;
}

static void hold_out_any(int64_t n, int64_t wanted, rs_random *random, uint8_t *sides)
{
    for (int64_t k = 0, left = n; k < n; k++)
        sides[k] = choose(random, &wanted, &left) ? TEST : TRAIN;
}

/* Deals a user's entries, shuffled, to the folds, going on from where the previous user's deal ended. */
static void hold_out_fold(int64_t first, int32_t n, const split_settings *settings, int32_t *scratch, rs_random *random,
                          uint8_t *sides)
{
    for (int32_t k = 0; k < n; k++)
        scratch[k] = (int32_t)((first + k) % settings->folds);
    rs_shuffle(random, scratch, n);
    for (int32_t k = 0; k < n; k++)
        sides[k] = scratch[k] == settings->fold ? TEST : TRAIN;
}

/* Of a user's n, all but one at most. Rounding up or down by lot keeps a share right among users with few. */
static int64_t n_held_out(const split_settings *settings, int32_t n, rs_random *random)
{
    const int64_t share = (int64_t)(settings->fraction * n + rs_random_unit(random));
    return rs_min(settings->method == RANDOM || settings->method == LAST_FRACTION ? share : settings->k, n - 1);
}

static recsys_status split_each_user(const recsys_urm *urm, const split_settings *settings, uint8_t *sides)
{
    const rs_csr *ratings = &urm->ratings;
    int32_t *scratch = NULL;
    RS_TRY(RS_ALLOC(scratch, rs_longest_row(ratings)));
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        const int64_t first = ratings->offsets[user];
        const int32_t n = rs_csr_row_length(ratings, user);
        if (n == 0)
            continue;
        rs_random random = rs_random_stream(settings->run.seed, user);
        const int64_t wanted = n_held_out(settings, n, &random);
        if (settings->method == K_FOLD)
            hold_out_fold(first, n, settings, scratch, &random, sides + first);
        else
            hold_out_any(n, wanted, &random, sides + first);
    }
    rs_free(scratch);
    return RECSYS_OK;
}

static recsys_status hold_out_latest(const rs_events *events, const split_settings *settings, uint8_t *sides)
{
    const rs_csr *by_user = &events->rows;
    rs_moment *scratch = NULL;
    RS_TRY(RS_ALLOC(scratch, 2 * rs_longest_row(by_user)));
    for (int32_t user = 0; user < by_user->n_rows; user++) {
        const rs_moment *moments = rs_order_events(events, user, scratch);
        const int32_t n = rs_csr_row_length(by_user, user);
        rs_random random = rs_random_stream(settings->run.seed, user);
        const int64_t n_kept = n - n_held_out(settings, n, &random);
        for (int32_t rank = 0; rank < n; rank++)
            sides[by_user->offsets[user] + moments[rank].position] = rank < n_kept ? TRAIN : TEST;
    }
    rs_free(scratch);
    return RECSYS_OK;
}

/* The first time of the latest `fraction` of the events before `until`, or the next if no event is earlier. */
static recsys_status find_cutoff(const rs_events *events, split_settings *settings)
{
    double *times = NULL;
    RS_TRY(RS_ALLOC(times, rs_csr_n_entries(&events->rows)));
    int64_t n = 0;
    for (int64_t k = 0; k < rs_csr_n_entries(&events->rows); k++)
        if (events->times[k] < settings->until)
            times[n++] = events->times[k];
    const int64_t wanted = llround(settings->fraction * (double)n);
    settings->cutoff = wanted > 0 ? rs_select_time(times, n, n - wanted) : INFINITY;
    bool has_earlier = false;
    double next = INFINITY;
    for (int64_t k = 0; k < n; k++) {
        has_earlier |= times[k] < settings->cutoff;
        next = times[k] > settings->cutoff && times[k] < next ? times[k] : next;
    }
    rs_free(times);
    if (n > 1 && !has_earlier && isinf(next))
        return rs_fail(RECSYS_ERROR_DATA,
                       "method=time leaves nothing for training, since the events all have one time");
    if (!has_earlier && wanted < n)
        settings->cutoff = next;
    return RECSYS_OK;
}

static recsys_status split_by_time(const rs_events *events, split_settings *settings, uint8_t *sides)
{
    if (isnan(settings->until))
        settings->until = INFINITY;
    if (isnan(settings->cutoff))
        RS_TRY(find_cutoff(events, settings));
    for (int64_t k = 0; k < rs_csr_n_entries(&events->rows); k++) {
        const uint8_t side = events->times[k] >= settings->cutoff ? TEST : TRAIN;
        sides[k] = events->times[k] >= settings->until ? NEITHER : side;
    }
    return RECSYS_OK;
}

static void split_by_user(const rs_csr *ratings, const split_settings *settings, uint8_t *sides)
{
    int64_t left = 0;
    for (int32_t user = 0; user < ratings->n_rows; user++)
        left += rs_csr_row_length(ratings, user) > 0;
    int64_t wanted = llround(settings->fraction * (double)left);
    rs_random random = rs_random_stream(settings->run.seed, -1);
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        const int32_t n = rs_csr_row_length(ratings, user);
        if (n > 0)
            memset(sides + ratings->offsets[user], choose(&random, &wanted, &left) ? TEST : TRAIN, n);
    }
}

static recsys_status assign_sides(const recsys_urm *urm, split_settings *settings, uint8_t *sides)
{
    const rs_events events = rs_urm_events(urm);
    if (settings->method == TIME)
        return split_by_time(&events, settings, sides);
    if (takes_latest(settings->method))
        return hold_out_latest(&events, settings, sides);
    if (settings->method != USERS)
        return split_each_user(urm, settings, sides);
    split_by_user(&urm->ratings, settings, sides);
    return RECSYS_OK;
}

static recsys_status select_side(const recsys_urm *urm, const uint8_t *sides, uint8_t side, int32_t method,
                                 recsys_urm **out)
{
    const bool is_by_event = method == TIME || takes_latest(method);
    const int64_t n = is_by_event ? recsys_urm_n_events(urm) : recsys_urm_n_entries(urm);
    if (!memchr(sides, side, n))
        return rs_fail(RECSYS_ERROR_DATA, "%s leaves none of the %" PRId64 " entries of %" PRId32 " users for %s",
                       methods[method].name, recsys_urm_n_entries(urm), urm->ratings.n_rows,
                       side == TRAIN ? "training" : "testing");
    uint8_t *keep = NULL;
    RS_TRY(RS_ALLOC(keep, n));
    for (int64_t k = 0; k < n; k++)
        keep[k] = sides[k] == side;
    const recsys_status status = is_by_event ? rs_urm_select_events(urm, keep, out) : rs_urm_select(urm, keep, out);
    rs_free(keep);
    return status;
}

recsys_status recsys_urm_split(const recsys_urm *urm, const recsys_options *options, recsys_urm **train,
                               recsys_urm **test)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(urm);
    RS_REQUIRE(train);
    RS_REQUIRE(test);
    split_settings settings = {0};
    RS_TRY(read_settings(urm, options, &settings));
    uint8_t *sides = NULL;
    RS_TRY(RS_ALLOC(sides, recsys_urm_n_events(urm)));

    recsys_urm *train_part = NULL;
    recsys_status status = assign_sides(urm, &settings, sides);
    if (status == RECSYS_OK)
        status = select_side(urm, sides, TRAIN, settings.method, &train_part);
    if (status == RECSYS_OK)
        status = select_side(urm, sides, TEST, settings.method, test);
    if (status == RECSYS_OK)
        *train = train_part;
    else
        recsys_urm_free(train_part);
    rs_free(sides);
    return status;
}
