/* Writing lists survives the failure of each of its allocations. */
#include "hardening/survives.h"

TEST(lists)
{
    recsys_urm *urm = sample_urm(N_USERS, N_ITEMS, 0.4, false, 1);
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_fit(urm, with("model=knn"), &model));
    assert_ok(recsys_predictor_from_model(model, urm, NULL, &predictor));
    SURVIVES(recsys_write_recommendations(predictor, 0, NULL, 3, NULL, OUTPUT, NULL));
    SURVIVES(recsys_write_similar_items(predictor, 0, NULL, 3, NULL, OUTPUT, NULL));
    recsys_predictor_free(predictor);
    recsys_model_free(model);
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lists)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
