#include "tune/tuning.h"

#include "core/memory.h"

#include <math.h>

recsys_status recsys_tuning_best_options(const recsys_tuning *tuning, recsys_options **out)
{
    RS_REQUIRE(tuning);
    RS_REQUIRE(out);
    return recsys_options_copy(tuning->best_options, out);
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
    for (int32_t k = 0; k < tuning->n_trials; k++) {
        rs_free(tuning->trials[k].options);
        rs_free(tuning->trials[k].change);
    }
    rs_free(tuning->trials);
    rs_free(tuning->metric);
    recsys_options_free(tuning->best_options);
    rs_free(tuning);
}
