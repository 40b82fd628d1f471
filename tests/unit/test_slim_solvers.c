/* What every solver of an item-item model must do alike. */
#include "slim/slim.h"
#include "support/check.h"
#include "support/item_models.h"

static const char *const solvers[] = {
    "solver=cd",  "neighbours=20",          "loss=observed",  "solver=sgd max_iterations=20",
    "solver=knn", "solver=sparse_cholesky", "solver=cholesky"};
enum { N_DESCENDING = 4, N_SOLVERS = RS_COUNT(solvers) };

TEST(threads_change_no_bit)
{
    recsys_urm *urm = urm_taking(random_csr(600, 200, 0.04, VALUES_STARS, 1));
    for (int32_t k = 0; k < N_SOLVERS; k++) {
        recsys_slim *one = fit_item_model(urm, with("%s threads=1", solvers[k]));
        for (int32_t threads = 2; threads <= 7; threads += 5) {
            recsys_slim *several = fit_item_model(urm, with("%s threads=%d", solvers[k], threads));
            assert_csr_equal(&one->weights, &several->weights);
            assert_memory_equal(&one->base.report.objective, &several->base.report.objective, sizeof(double));
            assert_int_equal(recsys_slim_n_sweeps(one), recsys_slim_n_sweeps(several));
            assert_int_equal(one->n_unconverged, several->n_unconverged);
            assert_string_equal(one->base.options, several->base.options);
            recsys_slim_free(several);
        }
        recsys_slim_free(one);
    }
    recsys_urm_free(urm);
}

TEST(the_options_used_make_the_same_model_again)
{
    recsys_urm *urm = urm_taking(random_csr(60, 30, 0.2, VALUES_STARS, 2));
    for (int32_t k = 0; k < N_SOLVERS; k++) {
        recsys_slim *first = fit_item_model(urm, with("%s seed=5", solvers[k]));
        recsys_slim *second = fit_item_model(urm, with("%s", recsys_slim_options_used(first)));
        assert_csr_equal(&first->weights, &second->weights);
        recsys_slim_free(first);
        recsys_slim_free(second);
    }
    recsys_urm_free(urm);
}

TEST(top_k_keeps_the_largest_in_size)
{
    recsys_urm *urm = urm_taking(random_csr(60, 30, 0.3, VALUES_SIGNED, 3));
    for (int32_t k = 0; k < N_SOLVERS; k++) {
        recsys_slim *whole = fit_item_model(urm, with("%s nonnegative=false top_k=0", solvers[k]));
        recsys_slim *pruned = fit_item_model(urm, with("%s nonnegative=false top_k=4", solvers[k]));
        assert_top_k_of(pruned, whole, 4);
        recsys_slim_free(whole);
        recsys_slim_free(pruned);
    }
    recsys_urm_free(urm);
}

/* Item 2 has only stored zeros, item 3 no co-rated item, item 4 no rating, and user 3 none either. */
TEST(lonely_items_keep_their_place_and_get_no_weight)
{
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_csr(4, 5, (const int64_t[]){0, 3, 6, 7, 7}, (const int32_t[]){0, 1, 2, 0, 1, 2, 3},
                                  (const float[]){5, 4, 0, 3, 5, 0, 2}, NULL, &urm));
    for (int32_t k = 0; k < N_SOLVERS; k++) {
        recsys_slim *model = fit_item_model(urm, with("%s threads=256", solvers[k]));
        assert_int_equal(recsys_slim_n_items(model), 5);
        assert_int_equal(recsys_slim_n_weights(model), 2);
        assert_true(weight_of(model, 0, 1) > 0 && weight_of(model, 1, 0) > 0);
        recsys_slim_free(model);
    }
    recsys_urm_free(urm);
}

TEST(defaults_follow_the_unit_of_the_ratings)
{
    rs_csr scaled = random_csr(60, 30, 0.2, VALUES_STARS, 4);
    for (int64_t k = 0; k < rs_csr_n_entries(&scaled); k++)
        scaled.values[k] *= 0x1p30F;
    recsys_urm *large = urm_taking(scaled);
    recsys_urm *plain = urm_taking(random_csr(60, 30, 0.2, VALUES_STARS, 4));
    for (int32_t k = 0; k < N_SOLVERS; k++) {
        recsys_slim *a = fit_item_model(plain, with("%s", solvers[k]));
        recsys_slim *b = fit_item_model(large, with("%s", solvers[k]));
        assert_weights_near(a, b, 1e-4);
        recsys_slim_free(a);
        recsys_slim_free(b);
    }
    recsys_urm_free(plain);
    recsys_urm_free(large);
}

typedef struct {
    int32_t answer, later_answer;
    int64_t done, total;
} listener;

static int32_t listen_to_fit(void *context, int64_t done, int64_t total, double objective)
{
    (void)objective;
    listener *self = context;
    assert_in_range(done, self->done, total);
    self->done = done;
    self->total = total;
    const int32_t answer = self->answer;
    self->answer = self->later_answer;
    return answer;
}

static recsys_status fit_heard(const recsys_urm *urm, const char *solver, listener *heard, recsys_slim **model)
{
    recsys_options *options = with("%s threads=1", solver);
    assert_ok(recsys_options_set_progress(options, listen_to_fit, heard));
    return recsys_slim_fit(urm, options, model);
}

TEST(progress_rises_to_the_end_and_is_obeyed)
{
    recsys_urm *urm = urm_taking(random_csr(60, 100, 0.1, VALUES_STARS, 5));
    for (int32_t k = 0; k < N_SOLVERS; k++) {
        recsys_slim *model = NULL;
        listener heard = {.answer = RECSYS_CONTINUE};
        assert_ok(fit_heard(urm, solvers[k], &heard, &model));
        assert_true(heard.done == 100 && heard.total == 100);
        recsys_slim_free(model);

        model = NULL;
        assert_fails(fit_heard(urm, solvers[k], &(listener){.answer = RECSYS_CANCEL}, &model), RECSYS_ERROR_CANCELLED,
                     "cancelled");
        for (int32_t later = RECSYS_CONTINUE; later <= RECSYS_STOP; later++) {
            const recsys_status stopped = fit_heard(urm, solvers[k], &(listener){RECSYS_STOP, later}, &model);
            assert_int_equal(stopped, k < N_DESCENDING ? RECSYS_OK : RECSYS_ERROR_CANCELLED);
            assert_true(k < N_DESCENDING ? recsys_slim_n_unconverged(model) > 50 : !model);
            recsys_slim_free(model);
        }
    }
    recsys_urm_free(urm);
}

TEST(items_without_ratings_do_not_change_the_default_penalties)
{
    recsys_urm *urm = urm_taking(csr_from_dense(B_SIZE, B_SIZE, matrix_b)), *wide = NULL;
    const rs_csr *rows = &urm->ratings;
    assert_ok(recsys_urm_from_csr(B_SIZE, 600, rows->offsets, rows->columns, rows->values, NULL, &wide));
    recsys_slim *narrow_model = fit_item_model(urm, NULL), *wide_model = fit_item_model(wide, NULL);
    assert_near(recsys_slim_objective(wide_model) / recsys_slim_objective(narrow_model), 1, 1e-5);
    recsys_slim_free(narrow_model);
    recsys_slim_free(wide_model);
    recsys_urm_free(urm);
    recsys_urm_free(wide);
}

TEST(too_few_iterations_are_reported)
{
    static const char *const iterating[] = {"solver=cd", "loss=observed", "solver=sgd", "solver=sparse_cholesky"};
    recsys_urm *urm = urm_taking(random_csr(60, 30, 0.3, VALUES_STARS, 6));
    for (int32_t k = 0; k < RS_COUNT(iterating); k++) {
        recsys_slim *hasty = fit_item_model(urm, with("%s l2=20 max_iterations=1", iterating[k]));
        recsys_slim *patient = fit_item_model(urm, with("%s l2=20", iterating[k]));
        assert_int_equal(recsys_slim_n_sweeps(hasty), 1);
        assert_in_range(recsys_slim_n_unconverged(hasty), 15, 30);
        assert_int_equal(recsys_slim_n_unconverged(patient), 0);
        assert_true(recsys_slim_objective(patient) < recsys_slim_objective(hasty));
        recsys_slim_free(hasty);
        recsys_slim_free(patient);
    }
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(the_options_used_make_the_same_model_again),
        cmocka_unit_test(top_k_keeps_the_largest_in_size),
        cmocka_unit_test(lonely_items_keep_their_place_and_get_no_weight),
        cmocka_unit_test(defaults_follow_the_unit_of_the_ratings),
        cmocka_unit_test(progress_rises_to_the_end_and_is_obeyed),
        cmocka_unit_test(items_without_ratings_do_not_change_the_default_penalties),
        cmocka_unit_test(too_few_iterations_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
