#include "evaluate/evaluation.h"

recsys_status rs_evaluation_new(const rs_known *known, const recsys_urm *test, const rs_evaluation_settings *settings,
                                recsys_evaluation **out)
{
    recsys_evaluation *evaluation = NULL;
    RS_TRY(RS_CALLOC(evaluation, 1));
    return rs_evaluation_finish(rs_held_out_find(known, test, settings, &evaluation->held_out), evaluation, out);
}

recsys_status rs_evaluation_finish(recsys_status status, recsys_evaluation *evaluation, recsys_evaluation **out)
{
    if (status == RECSYS_OK)
        *out = evaluation;
    else
        recsys_evaluation_free(evaluation);
    return status;
}

int64_t recsys_evaluation_count(const recsys_evaluation *evaluation, int32_t what)
{
    return evaluation && what >= 0 && what < RS_N_COUNTS ? evaluation->held_out.counts[what] : -1;
}

void recsys_evaluation_free(recsys_evaluation *evaluation)
{
    if (!evaluation)
        return;
    rs_held_out_free(&evaluation->held_out);
    rs_free(evaluation->hit_ranks);
    rs_free((void *)evaluation->first_ranks);
    rs_free(evaluation->ideal_dcg);
    rs_free(evaluation->auc);
    rs_free(evaluation->squared_errors);
    rs_free(evaluation->absolute_errors);
    rs_free(evaluation);
}
