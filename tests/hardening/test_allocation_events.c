/* The calls that work on events survive the failure of each of their allocations. */
#include "hardening/survives.h"

static const char *const users[] = {"ann", "ann", "bob", "ann", "bob", "ann"};
static const char *const items[] = {"tea", "jam", "jam", "tea", "tea", "jam"};
static const double times[] = {1, 1, 2, 3, 2, 4};

TEST(events)
{
    const recsys_options *sum = with("duplicates=sum"), *by_time = with("method=time cutoff=3");
    const recsys_options *latest = with("method=last_k");
    recsys_urm *log = NULL;
    assert_ok(recsys_urm_from_ids(6, users, items, NULL, times, sum, &log));
    SURVIVES(recsys_urm_from_ids(6, users, items, NULL, times, sum, out.urm));
    SURVIVES(recsys_urm_copy_events(log, out.plain.offsets, out.plain.indices, out.plain.floats, out.plain.doubles));
    SURVIVES(recsys_urm_append(log, log, NULL, out.urm));
    SURVIVES(recsys_urm_split(log, by_time, &out.urm[0], &out.urm[1]));
    SURVIVES(recsys_urm_split(log, latest, &out.urm[0], &out.urm[1]));
    SURVIVES(recsys_urm_binarize(log, 2, out.urm));
    SURVIVES(recsys_urm_weight(log, NULL, out.urm));
    SURVIVES(recsys_urm_decay(log, 1, out.urm));
    SURVIVES(recsys_urm_decay_at(log, 1, 5, out.urm));
    SURVIVES(recsys_urm_remove_users(log, 1, (int32_t[]){0}, out.urm));

    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_fit(log, with("model=mf feedback=explicit factors=2"), &model));
    assert_ok(recsys_predictor_from_model(model, log, NULL, &predictor));
    SURVIVES(recsys_evaluate_ratings(predictor, log, NULL, &out.evaluation));
    recsys_predictor_free(predictor);
    recsys_model_free(model);
    recsys_urm_free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(events)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
