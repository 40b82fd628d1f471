/* What a model tells of the search that chose it. */
#ifndef RS_TUNE_REPORT_H
#define RS_TUNE_REPORT_H

#include "tune/tuner.h"

/* Fills in model->search. `reason` says why there was no trial, if there was none. */
recsys_status rs_report_search(const rs_tuner *tuner, double popularity_score, const char *reason, recsys_model *model);

#endif
