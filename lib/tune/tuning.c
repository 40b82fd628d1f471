#include "tune/tuning.h"

#include <math.h>

recsys_status rs_options_with(const recsys_options *base, const char *text, recsys_options **out)
{
    recsys_options *pairs = NULL, *joined = NULL;
    RS_TRY(recsys_options_parse(text, &pairs));
    recsys_status status = recsys_options_copy(base, &joined);
    for (int64_t k = 0; status == RECSYS_OK && k < pairs->n_entries; k++)
        status = recsys_options_set(joined, pairs->entries[k].name, pairs->entries[k].text);
    recsys_options_free(pairs);
    if (status == RECSYS_OK)
        *out = joined;
    else
        recsys_options_free(joined);
    return status;
}

recsys_status recsys_tuning_best_options(const recsys_tuning *tuning, recsys_options **out)
{
    RS_REQUIRE(tuning);
    RS_REQUIRE(out);
    return rs_options_with(tuning->fixed, tuning->trials[tuning->best].options, out);
}

const char *recsys_tuning_metric(const recsys_tuning *tuning)
{
    return tuning ? tuning->metric : NULL;
}

int32_t recsys_tuning_n_trials(const recsys_tuning *tuning)
{
    return tuning ? tuning->n_trials : 0;
}

int32_t recsys_tuning_best_trial(const recsys_tuning *tuning)
{
    return tuning ? tuning->best : -1;
}

static const rs_trial *find_trial(const recsys_tuning *tuning, int32_t trial)
{
    static const rs_trial none = {.score = NAN, .seconds = NAN};
    return tuning && trial >= 0 && trial < tuning->n_trials ? &tuning->trials[trial] : &none;
}

const char *recsys_tuning_trial_options(const recsys_tuning *tuning, int32_t trial)
{
    return find_trial(tuning, trial)->options;
}

double recsys_tuning_trial_score(const recsys_tuning *tuning, int32_t trial)
{
    return find_trial(tuning, trial)->score;
}

double recsys_tuning_trial_seconds(const recsys_tuning *tuning, int32_t trial)
{
    return find_trial(tuning, trial)->seconds;
}

void recsys_tuning_free(recsys_tuning *tuning)
{
    if (!tuning)
        return;
    for (int32_t k = 0; k < tuning->n_trials; k++)
        rs_free(tuning->trials[k].options);
    rs_free(tuning->trials);
    rs_free(tuning->metric);
    recsys_options_free(tuning->fixed);
    rs_free(tuning);
}
