#include "evaluate/settings.h"

#include <recsys/evaluate.h>

#include <float.h>
#include <math.h>

#define FIELD(name) offsetof(rs_evaluation_settings, name)

static const rs_option rows[] = {
    {"cutoff", RS_INT32, FIELD(cutoff), "20", "Length of the lists: the largest k of any metric@k", .minimum = 1,
     .maximum = INT32_MAX},
    {"auc", RS_BOOLEAN, FIELD(auc), "false", "Also find the AUC, which needs every item's score"},
    {"min_value", RS_REAL, FIELD(min_value), "auto", "Least value of a relevant test entry; auto is any above 0",
     .minimum = -FLT_MAX, .maximum = FLT_MAX},
    {"cold_users", RS_CHOICE, FIELD(cold_users), "include", "Whether users without a history weigh on the metrics",
     .choices = "include|exclude"},
    {"cold_items", RS_CHOICE, FIELD(cold_items), "include", "Whether items absent from training weigh on the metrics",
     .choices = "include|exclude"},
    {"seen_entries", RS_CHOICE, FIELD(seen_entries), "include",
     "Whether test entries that are also in the user's history weigh on the metrics", .choices = "include|exclude"},
    {"max_users", RS_INT32, FIELD(max_users), "0", "Score only a random sample of so many test users; 0 is all",
     .maximum = INT32_MAX},
    RS_SEED_OPTION(rs_evaluation_settings, run),
};

const recsys_option_table *recsys_evaluate_options(void)
{
    static const recsys_option_table table = {"recsys_evaluate", rows, RS_COUNT(rows)};
    return &table;
}

recsys_status rs_evaluation_settings_read(const recsys_options *options, rs_evaluation_settings *settings)
{
    *settings = (rs_evaluation_settings){.run.threads = 1};
    RS_TRY(rs_options_read(options, recsys_evaluate_options(), settings));
    /* Values are floats: min_value=0.7 must admit a stored 0.7, which is a little less than the double. */
    settings->min_value = isnan(settings->min_value) ? DBL_MIN : (float)settings->min_value;
    return rs_run_prepare(&settings->run, options);
}
