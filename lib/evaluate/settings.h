/* The options of an evaluation. */
#ifndef RS_EVALUATE_SETTINGS_H
#define RS_EVALUATE_SETTINGS_H

#include "core/run.h"

enum { RS_INCLUDE, RS_EXCLUDE };

typedef struct {
    int32_t cutoff;
    bool auc;
    double min_value; /* the least value of a relevant entry */
    int32_t cold_users, cold_items, seen_entries;
    int32_t max_users; /* 0 for all */
    rs_run run;        /* only its seed and callback are used */
} rs_evaluation_settings;

recsys_status rs_evaluation_settings_read(const recsys_options *options, rs_evaluation_settings *settings);

#endif
