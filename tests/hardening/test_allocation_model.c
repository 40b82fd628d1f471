/* The calls on a model of any kind survive the failure of each of their allocations. */
#include "hardening/survives.h"

static void survive_with(const recsys_urm *before, const recsys_urm *after, const char *text)
{
    recsys_options *options = NULL;
    recsys_model *model = NULL;
    assert_ok(recsys_options_parse(text, &options));
    assert_ok(recsys_fit(before, options, &model));
    assert_ok(recsys_model_save(model, "model"));
    const saved_bytes bytes = model_bytes(model);

    SURVIVES(recsys_fit(before, options, &out.model));
    SURVIVES(recsys_model_update(model, before, after, NULL, &out.model));
    SURVIVES(recsys_model_save(model, OUTPUT));
    SURVIVES(recsys_model_save_with_notes(model, "notes", OUTPUT));
    SURVIVES(recsys_model_save_buffer(model, NULL, ROOM, out.plain.bytes, out.plain.offsets));
    SURVIVES(recsys_model_load("model", NULL, &out.model));
    SURVIVES(recsys_model_load_buffer(bytes.data, bytes.size, NULL, &out.model));
    SURVIVES(recsys_options_set_warm_start(fresh.options, model));
    SURVIVES(recsys_predictor_from_model(model, before, NULL, &out.predictor));
    free(bytes.data);
    recsys_model_free(model);
    recsys_options_free(options);
}

TEST(models)
{
    recsys_urm *before = sample_urm(N_USERS, N_ITEMS, 0.4, true, 1), *after = NULL;
    recsys_urm *more = sample_urm(N_USERS, N_ITEMS, 0.1, true, 2);
    assert_ok(recsys_urm_append(before, more, NULL, &after));
    survive_with(before, after, "model=popular");
    survive_with(before, after, "model=knn threads=1");
    const recsys_options *fixed = with("model=knn"), *search = with("trials=2 threads=1");
    SURVIVES(recsys_tune(before, NULL, fixed, search, &out.tuning));
    recsys_urm_free(before);
    recsys_urm_free(more);
    recsys_urm_free(after);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(models)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
