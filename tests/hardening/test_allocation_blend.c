/* Blends and model=auto survive the failure of each of their allocations. */
#include "hardening/survives.h"

TEST(blends)
{
    recsys_urm *before = sample_urm(N_USERS, N_ITEMS, 0.4, true, 1), *after = NULL;
    recsys_urm *more = sample_urm(N_USERS, N_ITEMS, 0.1, true, 2);
    const recsys_options *one_thread = with("threads=1");
    const recsys_options *options =
        with("model=blend members='model=knn;model=mf factors=2 max_iterations=1;model=knn' trend=1 threads=1");
    recsys_model *blend = NULL;
    assert_ok(recsys_urm_append(before, more, NULL, &after));
    assert_ok(recsys_fit(before, options, &blend));
    const recsys_model *members[] = {recsys_blend_member(blend, 0), recsys_blend_member(blend, 1)};
    const saved_bytes bytes = model_bytes(blend);

    SURVIVES(recsys_fit(before, options, &out.model));
    SURVIVES(recsys_blend(2, members, NULL, before, one_thread, &out.model));
    SURVIVES(recsys_model_update(blend, before, after, one_thread, &out.model));
    SURVIVES(recsys_model_load_buffer(bytes.data, bytes.size, NULL, &out.model));
    SURVIVES(recsys_predictor_from_model(blend, before, NULL, &out.predictor));
    free(bytes.data);
    recsys_model_free(blend);
    recsys_urm_free(before);
    recsys_urm_free(more);
    recsys_urm_free(after);
}

/* A whole search would be made once for each of its allocations, so this one ends after its first trial. */
TEST(a_search)
{
    recsys_urm *ratings = sample_urm(N_USERS, N_ITEMS, 0.4, true, 1);
    const recsys_options *options = with("seconds=0 threads=1");
    SURVIVES(recsys_fit(ratings, options, &out.model));
    recsys_urm_free(ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blends), cmocka_unit_test(a_search)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
