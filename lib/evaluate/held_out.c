#include "evaluate/held_out.h"

#include "core/random.h"
#include "predict/stream.h"
#include "urm/urm.h"

#include <inttypes.h>
#include <string.h>

/* The state of one pass over the test matrix. */
typedef struct {
    const rs_known *known;
    const rs_csr *test;
    const rs_evaluation_settings *settings;
    int32_t *user_map, *item_map; /* from the test matrix's indices */
    int32_t *seen_by;             /* for each known item, 1 + the latest test user whose history holds it */
    bool *is_cold_item;           /* for each test item */
    bool knows_popularity;
    rs_held_out *held_out;
} sifter;

rs_known rs_known_to_predictor(const recsys_predictor *predictor)
{
    return (rs_known){rs_predictor_users(predictor), rs_predictor_items(predictor), rs_predictor_histories(predictor),
                      rs_predictor_popularity(predictor), predictor};
}

/* Marks the user's history in seen_by. False if the user is cold. */
static bool mark_history(sifter *pass, int32_t test_user)
{
    const rs_csr *histories = pass->known->histories;
    const int32_t user = pass->user_map[test_user];
    if (user < 0)
        return false;
    if (!histories || rs_csr_row_length(histories, user) == 0)
        return pass->known->predictor && rs_predictor_has_user_factors(pass->known->predictor, user);
    for (int64_t k = histories->offsets[user]; k < histories->offsets[user + 1]; k++)
        pass->seen_by[histories->columns[k]] = test_user + 1;
    return true;
}

/* Counts a relevant entry's oddities, and says whether it is to be scored. */
static bool admit_entry(sifter *pass, int32_t test_user, bool is_cold_user, int32_t test_item)
{
    int64_t *counts = pass->held_out->counts;
    const int32_t item = pass->item_map[test_item];
    const bool is_cold_item = item < 0 || (pass->knows_popularity && pass->known->popularity[item] == 0);
    const bool is_seen = item >= 0 && pass->seen_by[item] == test_user + 1;
    counts[RECSYS_COUNT_SEEN_ENTRIES] += is_seen;
    if (is_seen && pass->settings->seen_entries == RS_EXCLUDE)
        return false;
    if (!is_cold_user && !is_cold_item)
        return true;

    counts[RECSYS_COUNT_COLD_ENTRIES]++;
    counts[RECSYS_COUNT_COLD_ITEMS] += is_cold_item && !pass->is_cold_item[test_item];
    pass->is_cold_item[test_item] = is_cold_item;
    return !(is_cold_user && pass->settings->cold_users == RS_EXCLUDE) &&
           !(is_cold_item && pass->settings->cold_items == RS_EXCLUDE);
}

static void sift_user(sifter *pass, int32_t test_user)
{
    const rs_csr *test = pass->test;
    rs_held_out *held_out = pass->held_out;
    rs_csr *entries = &held_out->entries;
    const bool is_cold = !mark_history(pass, test_user);
    int64_t end = rs_csr_n_entries(entries);
    int32_t n_relevant = 0;
    for (int64_t k = test->offsets[test_user]; k < test->offsets[test_user + 1]; k++) {
        if (rs_csr_value(test, k) < pass->settings->min_value)
            continue;
        n_relevant++;
        if (!admit_entry(pass, test_user, is_cold, test->columns[k]))
            continue;
        held_out->fingerprint += rs_random_stream(test_user, test->columns[k]).state;
        if (test->values)
            entries->values[end] = test->values[k];
        entries->columns[end++] = pass->item_map[test->columns[k]];
    }
    held_out->counts[RECSYS_COUNT_IRRELEVANT_ENTRIES] += rs_csr_row_length(test, test_user) - n_relevant;
    held_out->counts[RECSYS_COUNT_COLD_USERS] += is_cold && n_relevant > 0;
    if (end > rs_csr_n_entries(entries)) {
        held_out->users[entries->n_rows] = pass->user_map[test_user];
        held_out->test_users[entries->n_rows] = test_user;
        entries->offsets[++entries->n_rows] = end;
    }
}

/* Selection sampling, which depends on the test matrix and the seed alone, so that every model meets the same users. */
static void sift_sample(sifter *pass)
{
    const rs_csr *test = pass->test;
    int64_t left = 0;
    for (int32_t user = 0; user < test->n_rows; user++)
        left += rs_csr_row_length(test, user) > 0;
    int64_t wanted = pass->settings->max_users > 0 ? pass->settings->max_users : left;
    rs_random random = rs_random_stream(pass->settings->run.seed, -2);
    for (int32_t user = 0; user < test->n_rows; user++)
        if (rs_csr_row_length(test, user) > 0 && rs_random_below(&random, left--) < wanted) {
            wanted--;
            sift_user(pass, user);
        }
}

static recsys_status sift(sifter *pass, const recsys_urm *test)
{
    const rs_csr *rows = pass->test;
    const int32_t n_items = pass->known->items.count;
    rs_held_out *held_out = pass->held_out;
    RS_TRY(rs_axis_match(rs_urm_users(test), pass->known->users, "users", &pass->user_map));
    RS_TRY(rs_axis_match(rs_urm_items(test), pass->known->items, "items", &pass->item_map));
    RS_TRY(RS_CALLOC(pass->seen_by, n_items));
    RS_TRY(RS_CALLOC(pass->is_cold_item, rows->n_columns));
    RS_TRY(RS_ALLOC(held_out->users, rows->n_rows));
    RS_TRY(RS_ALLOC(held_out->test_users, rows->n_rows));
    RS_TRY(rs_csr_alloc(rows->n_rows, n_items, rs_csr_n_entries(rows), rows->values != NULL, &held_out->entries));

    /* A model that was made from bare weights or factors has 0 for every item. */
    for (int32_t item = 0; item < n_items; item++)
        pass->knows_popularity |= pass->known->popularity[item] != 0;
    held_out->entries.n_rows = 0;
    sift_sample(pass);
    held_out->n_test_users = rows->n_rows;
    held_out->counts[RECSYS_COUNT_USERS] = held_out->entries.n_rows;
    held_out->counts[RECSYS_COUNT_ENTRIES] = rs_csr_n_entries(&held_out->entries);
    return RECSYS_OK;
}

recsys_status rs_held_out_find(const rs_known *known, const recsys_urm *test, const rs_evaluation_settings *settings,
                               rs_held_out *held_out)
{
    if (known->users.count == 0 && !known->histories)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "the predictor was made without histories, so it has no users to evaluate");
    sifter pass = {known, &test->ratings, settings, .held_out = held_out};
    const recsys_status status = sift(&pass, test);
    rs_free(pass.user_map);
    rs_free(pass.item_map);
    rs_free(pass.seen_by);
    rs_free(pass.is_cold_item);
    if (status == RECSYS_OK && held_out->entries.n_rows == 0)
        return rs_fail(RECSYS_ERROR_DATA,
                       "nothing to score: of %" PRId64 " test entries, %" PRId64 " are under min_value, %" PRId64
                       " are cold and %" PRId64 " are in their users' histories",
                       rs_csr_n_entries(&test->ratings), held_out->counts[RECSYS_COUNT_IRRELEVANT_ENTRIES],
                       held_out->counts[RECSYS_COUNT_COLD_ENTRIES], held_out->counts[RECSYS_COUNT_SEEN_ENTRIES]);
    return status;
}

/* `candidates` has the test matrix's users and the known items. */
static recsys_status join_rows(const rs_held_out *held_out, const recsys_urm *test, const rs_csr *candidates,
                               rs_csr *out)
{
    const rs_csr *own = &held_out->entries;
    RS_TRY(rs_csr_alloc(own->n_rows, own->n_columns, rs_csr_n_entries(own) + rs_csr_n_entries(candidates), false, out));
    for (int32_t row = 0; row < own->n_rows; row++) {
        const int32_t user = held_out->test_users[row];
        const int64_t n_own = rs_csr_row_length(own, row), n_given = rs_csr_row_length(candidates, user);
        if (n_given == 0) { /* alone in the list, the test items could only be hits */
            char label[RS_LABEL_SIZE];
            return rs_fail(RECSYS_ERROR_DATA, "test user %s has no candidate that the predictor knows",
                           rs_label(test->user_ids, user, label));
        }
        int32_t *items = out->columns + out->offsets[row];
        memcpy(items, own->columns + own->offsets[row], n_own * sizeof *items);
        memcpy(items + n_own, candidates->columns + candidates->offsets[user], n_given * sizeof *items);
        out->offsets[row + 1] = out->offsets[row] + n_own + n_given;
    }
    return RECSYS_OK;
}

recsys_status rs_held_out_with_candidates(const rs_held_out *held_out, const rs_known *known, const recsys_urm *test,
                                          const recsys_urm *candidates, rs_csr *out)
{
    recsys_urm *aligned = NULL;
    RS_TRY(rs_urm_align(candidates, rs_urm_users(test), known->items, &aligned));
    const recsys_status status = join_rows(held_out, test, &aligned->ratings, out);
    recsys_urm_free(aligned);
    return status;
}

void rs_held_out_free(rs_held_out *held_out)
{
    rs_csr_free(&held_out->entries);
    rs_free(held_out->users);
    rs_free(held_out->test_users);
}
