/* A predictor's users and items: how many, and their ids both ways. */
#include "predict/lookup.h"

#include "predict/predictor.h"

rs_axis rs_predictor_users(const recsys_predictor *predictor)
{
    return predictor ? predictor->serving->users : (rs_axis){0};
}

/* A model without ids is matched to its histories by position, so theirs serve. */
rs_axis rs_predictor_items(const recsys_predictor *predictor)
{
    if (!predictor)
        return (rs_axis){0};
    const rs_serving *serving = predictor->serving;
    return serving->scorer->items.ids || !serving->histories.urm ? serving->scorer->items
                                                                 : rs_urm_items(serving->histories.urm);
}

const rs_csr *rs_predictor_histories(const recsys_predictor *predictor)
{
    return predictor->serving->histories.urm ? &predictor->serving->histories.urm->ratings : NULL;
}

bool rs_predictor_has_user_factors(const recsys_predictor *predictor, int32_t user)
{
    const rs_serving *serving = predictor->serving;
    return serving->model_users && user >= 0 &&
           serving->scorer->methods->knows_user(serving->scorer, serving->model_users[user]);
}

const float *rs_predictor_popularity(const recsys_predictor *predictor)
{
    return predictor->serving->scorer->popularity;
}

int32_t rs_predictor_threads(const recsys_predictor *predictor)
{
    return predictor->serving->settings.run.threads;
}

int32_t recsys_predictor_n_users(const recsys_predictor *predictor)
{
    return rs_predictor_users(predictor).count;
}

int32_t recsys_predictor_n_items(const recsys_predictor *predictor)
{
    return rs_predictor_items(predictor).count;
}

int64_t recsys_predictor_n_skipped(const recsys_predictor *predictor)
{
    return predictor ? predictor->serving->histories.n_skipped : 0;
}

const char *recsys_predictor_user_id(const recsys_predictor *predictor, int32_t user)
{
    return rs_ids_name(rs_predictor_users(predictor).ids, user);
}

const char *recsys_predictor_item_id(const recsys_predictor *predictor, int32_t item)
{
    return rs_ids_name(rs_predictor_items(predictor).ids, item);
}

int32_t recsys_predictor_user_index(const recsys_predictor *predictor, const char *id)
{
    return rs_ids_find(rs_predictor_users(predictor).ids, id);
}

int32_t recsys_predictor_item_index(const recsys_predictor *predictor, const char *id)
{
    return rs_ids_find(rs_predictor_items(predictor).ids, id);
}

recsys_status recsys_predictor_user_ids(const recsys_predictor *predictor, int64_t n, const int32_t *users,
                                        const char **ids)
{
    RS_REQUIRE(predictor);
    return rs_axis_names(rs_predictor_users(predictor), "users", n, users, ids);
}

recsys_status recsys_predictor_item_ids(const recsys_predictor *predictor, int64_t n, const int32_t *items,
                                        const char **ids)
{
    RS_REQUIRE(predictor);
    return rs_axis_names(rs_predictor_items(predictor), "items", n, items, ids);
}

recsys_status recsys_predictor_user_indices(const recsys_predictor *predictor, int64_t n, const char *const *ids,
                                            int32_t *users)
{
    RS_REQUIRE(predictor);
    return rs_axis_indices(rs_predictor_users(predictor), "users", n, ids, users);
}

recsys_status recsys_predictor_item_indices(const recsys_predictor *predictor, int64_t n, const char *const *ids,
                                            int32_t *items)
{
    RS_REQUIRE(predictor);
    return rs_axis_indices(rs_predictor_items(predictor), "items", n, ids, items);
}
