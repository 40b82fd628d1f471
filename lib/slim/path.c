/* A regularisation path: each fit starts from the one before. */
#include "slim/settings.h"

static recsys_status check_penalties(const char *name, const double *penalties, int32_t n_points)
{
    for (int32_t point = 0; point < n_points; point++)
        if (!(penalties[point] >= 0 && penalties[point] <= RS_MAX_PENALTY))
            return rs_fail(RECSYS_ERROR_ARGUMENT, "%s[%d] is %g: expected a number from 0 to %g", name, point,
                           penalties[point], RS_MAX_PENALTY);
    return RECSYS_OK;
}

/* So that the other options are settled as in a single fit that is given its penalties. */
static recsys_status give_penalty(const recsys_options *options, rs_penalty penalty, recsys_options **out)
{
    RS_TRY(recsys_options_copy(options, out));
    RS_TRY(recsys_options_set_number(*out, "l1", penalty.l1));
    return recsys_options_set_number(*out, "l2", penalty.l2);
}

static recsys_status solve(const recsys_urm *ratings, const rs_slim_settings *settings, rs_slim_request request,
                           recsys_slim **out)
{
    recsys_slim **models = rs_calloc(request.n_points, sizeof(recsys_slim *));
    recsys_status status = models ? RECSYS_OK : RECSYS_ERROR_MEMORY;
    for (int32_t point = 0; status == RECSYS_OK && point < request.n_points; point++)
        status = rs_model_new(&rs_slim_kind, &models[point]);
    if (status == RECSYS_OK)
        status = rs_slim_solve(ratings, settings, request, models);
    for (int32_t point = 0; models && point < request.n_points; point++)
        rs_model_finish(models[point], status, &out[point]);
    rs_free(models);
    return status;
}

recsys_status recsys_slim_fit_path(const recsys_urm *ratings, int32_t n_points, const double *l1, const double *l2,
                                   const recsys_options *options, recsys_slim **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(ratings);
    RS_REQUIRE(l1);
    RS_REQUIRE(l2);
    RS_REQUIRE(out);
    if (n_points < 1)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "n_points is %d: expected at least 1", n_points);
    RS_TRY(check_penalties("l1", l1, n_points));
    RS_TRY(check_penalties("l2", l2, n_points));
    RS_TRY(rs_options_refuse(options, "l1|l2", "a path, whose points have their own"));

    const rs_algorithm *algorithm = NULL;
    RS_TRY(rs_algorithm_choose(&rs_slim_kind, options, &algorithm));
    if (!((const rs_slim_algorithm *)algorithm)->has_paths)
        return rs_fail(RECSYS_ERROR_OPTION, "solver=%s has no warm start, which a path needs", algorithm->solver);

    rs_penalty *penalties = NULL;
    RS_TRY(RS_ALLOC(penalties, n_points));
    for (int32_t point = 0; point < n_points; point++)
        penalties[point] = (rs_penalty){l1[point], l2[point]};
    rs_slim_settings settings = {0};
    recsys_options *of_first = NULL;
    recsys_status status = give_penalty(options, penalties[0], &of_first);
    if (status == RECSYS_OK)
        status = rs_slim_settings_read(algorithm, of_first, ratings, &settings);
    if (status == RECSYS_OK)
        status = solve(ratings, &settings, (rs_slim_request){.penalties = penalties, .n_points = n_points}, out);
    rs_slim_settings_free(&settings);
    recsys_options_free(of_first);
    rs_free(penalties);
    return status;
}
