/* Starting a fit from another model, whose items may be numbered otherwise. */
#include "slim/fit.h"
#include "slim/shard.h"

static void release(void *model)
{
    recsys_slim_free(model);
}

recsys_status recsys_options_set_slim_warm_start(recsys_options *options, const recsys_slim *model)
{
    RS_REQUIRE(options);
    RS_TRY(rs_slim_require_whole(model, "a warm start"));
    const rs_handle handle = {"recsys_slim", model, model ? &model->references : NULL, release};
    return rs_options_set_handle(options, "warm_start", handle);
}

/* Seen as a URM with the items on both axes, the weights are renumbered like any other. */
static recsys_status solve_renumbered(const recsys_urm *ratings, const rs_slim_settings *settings, const int32_t *map,
                                      rs_slim_request request, recsys_slim **out)
{
    const recsys_urm weights = {.ratings = settings->warm_start->weights};
    const rs_axis items = rs_urm_items(ratings);
    recsys_urm *renumbered = NULL;
    RS_TRY(rs_urm_renumber(&weights, items, map, items, map, &renumbered));
    request.start = &renumbered->ratings;
    recsys_status status = rs_urm_spell_out_values(renumbered);
    if (status == RECSYS_OK)
        status = rs_slim_solve(ratings, settings, request, out);
    recsys_urm_free(renumbered);
    return status;
}

recsys_status rs_slim_solve_warm(const recsys_urm *ratings, const rs_slim_settings *settings, rs_slim_request request,
                                 recsys_slim **out)
{
    const recsys_slim *model = settings->warm_start;
    if (!model)
        return rs_slim_solve(ratings, settings, request, out);

    int32_t *map = NULL;
    RS_TRY(rs_axis_match(rs_model_items(&model->info), rs_urm_items(ratings), "items of warm_start", &map));
    request.start = &model->weights;
    const recsys_status status = rs_map_is_identity(map, model->info.n_items, ratings->ratings.n_columns)
                                     ? rs_slim_solve(ratings, settings, request, out)
                                     : solve_renumbered(ratings, settings, map, request, out);
    rs_free(map);
    return status;
}
