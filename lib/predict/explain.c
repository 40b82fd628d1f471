/* Why an item has its score. */
#include "predict/list.h"

/* The history items of largest non-zero contribution. */
static recsys_status find_reasons(rs_workspace *workspace, const rs_subject *subject, int32_t item, int32_t n,
                                  rs_ranking *reasons)
{
    rs_selection selection = rs_start_selection(NULL, n, subject->n_rated, workspace->keys);
    float *contributions = workspace->per_item;
    if (item >= 0) {
        RS_TRY(workspace->serving->scorer->methods->contributions(workspace->scratch, subject, item, contributions));
        const rs_adjustment *adjustment = rs_rules_adjustment(workspace->rules);
        const float gain = adjustment ? adjustment->gains[item] : 1;
        for (int32_t k = 0; k < subject->n_rated; k++)
            if (contributions[k] != 0)
                rs_selection_offer(&selection, subject->items[k], gain * contributions[k]);
    }
    *reasons = rs_take_list(workspace, &selection);
    return RECSYS_OK;
}

recsys_status rs_explain(rs_workspace *workspace, const rs_subject *subject, int32_t item, const rs_output *output,
                         float *remainder)
{
    const rs_serving *serving = workspace->serving;
    RS_REQUIRE(remainder);
    RS_TRY(rs_check_output(output, 1));
    RS_TRY(rs_check_index("item", item, serving->n_items));
    rs_ranking reasons;
    float score = 0;
    RS_TRY(serving->scorer->methods->score_some(workspace->scratch, subject, 1, &item, &score));
    RS_TRY(find_reasons(workspace, subject, item, output->n, &reasons));
    rs_write_list(output, &reasons);

    double rest = rs_serve(workspace, item, score);
    for (int32_t k = 0; k < reasons.count; k++)
        rest -= reasons.scores[k];
    *remainder = (float)rest;
    return RECSYS_OK;
}

recsys_status recsys_explain(recsys_predictor *predictor, int32_t user, int32_t n_events, const int32_t *events,
                             const float *values, int32_t item, int32_t n, int32_t *reasons, float *contributions,
                             int32_t *count, float *remainder)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    if (user >= 0)
        RS_TRY(rs_require_histories(predictor->serving, "explain a stored user's score"));
    rs_subject subject;
    RS_TRY(rs_merged_subject(predictor->workspaces, &(rs_activity){"events", user, n_events, events, values},
                             &predictor->workspaces->history, &subject));
    return rs_explain(predictor->workspaces, &subject, item, &(rs_output){n, reasons, contributions, count}, remainder);
}
