/* An input is the text of options. It is parsed, read against each table, and given to calls on a tiny matrix. */
#include "core/option_table.h"
#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { SETTINGS_SIZE = 4096, MAX_STEPS = 8 };

/* NULL if the table refuses the options. */
static char *describe(const recsys_options *options, const recsys_option_table *table)
{
    char *text = NULL;
    void *settings = calloc(SETTINGS_SIZE, 1);
    if (rs_options_read(options, table, settings) == RECSYS_OK)
        REQUIRE(rs_options_describe(table, settings, NULL, &text) == RECSYS_OK);
    free(settings);
    return text;
}

/* The text that a model would record must mean the same when it is read again. */
static void require_round_trip(const recsys_options *options, const recsys_option_table *table)
{
    char *first = describe(options, table);
    if (!first)
        return;
    recsys_options *again = NULL;
    REQUIRE(recsys_options_parse(first, &again) == RECSYS_OK);
    char *second = describe(again, table);
    REQUIRE(second && strcmp(first, second) == 0);
    recsys_options_free(again);
    rs_free(first);
    rs_free(second);
}

static int32_t stop_soon(void *steps, int64_t done, int64_t total, double objective)
{
    (void)done, (void)total, (void)objective;
    return ++*(int *)steps % MAX_STEPS == 0 ? RECSYS_STOP : RECSYS_CONTINUE;
}

/* Keeps an option that only sets the amount of work from making the run slow. */
static void cap(recsys_options *options, const char *name, double limit)
{
    const char *value = recsys_options_get(options, name);
    if (value && strtod(value, NULL) > limit)
        REQUIRE(recsys_options_set_number(options, name, limit) == RECSYS_OK);
}

static recsys_urm *tiny_ratings(void)
{
    static const int32_t users[] = {0, 0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 4}, items[] = {0, 1, 3, 0, 2, 1, 2, 3, 0, 1, 2, 4};
    static const float values[] = {5, 3, 1, 4, 4, 2, 5, 3, 1, 0, 2, 4};
    static const double times[] = {9, 8, 7, 1, 2, 3, 3, 3, 6, 5, 4, 1};
    recsys_urm *ratings = NULL;
    REQUIRE(recsys_urm_from_triplets(6, 6, 12, users, items, values, times, NULL, &ratings) == RECSYS_OK);
    return ratings;
}

static void use(const recsys_options *options)
{
    recsys_urm *ratings = tiny_ratings(), *weighted = NULL, *train = NULL, *test = NULL;
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    recsys_urm_weight(ratings, options, &weighted);
    recsys_urm_split(ratings, options, &train, &test);
    recsys_slim_fit(ratings, options, &slim);
    recsys_mf_fit(ratings, options, &mf);
    exercise_urm(weighted);
    exercise_urm(train);
    exercise_urm(test);
    exercise_slim(slim);
    exercise_mf(mf);
    recsys_urm_free(ratings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const recsys_option_table *const tables[] = {
        recsys_urm_read_options(), recsys_urm_weight_options(), recsys_urm_split_options(),
        recsys_slim_fit_options(), recsys_mf_fit_options(),     recsys_predictor_options(),
        recsys_evaluate_options(), recsys_tune_options(),       NULL,
    };
    char *text = text_from(data, size);
    recsys_options *options = NULL;
    if (recsys_options_parse(text, &options) == RECSYS_OK) {
        for (int k = 0; tables[k]; k++)
            require_round_trip(options, tables[k]);
        int steps = 0;
        recsys_options_set_progress(options, stop_soon, &steps);
        cap(options, "threads", 2);
        cap(options, "factors", 70);
        cap(options, "max_iterations", 100);
        use(options);
    }
    recsys_options_free(options);
    free(text);
    return 0;
}
