/* Lists as CSV. */
#include "core/text.h"
#include "support/entries.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <stdlib.h>
#include <string.h>

static recsys_predictor *predictor_taking(recsys_urm *urm, const char *fitting, const char *serving)
{
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_fit(urm, with("%s", fitting), &model));
    assert_ok(recsys_predictor_from_model(model, urm, with("%s", serving), &predictor));
    recsys_model_free(model);
    recsys_urm_free(urm);
    return predictor;
}

TEST(ids_stay_text)
{
    recsys_urm *urm = urm_from_text("user,item\n@ann,=1+2\n007,=1+2\n007,\"a,\"\"b\"\"\"\nbob,jam\n", "");
    recsys_predictor *predictor = predictor_taking(urm, "model=popular", "");
    assert_ok(recsys_write_recommendations(predictor, 0, NULL, 1, NULL, "out.csv", NULL));
    assert_holds("out.csv", "user,rank,item,score\n\"'@ann\",1,\"a,\"\"b\"\"\",1\n007,1,jam,1\nbob,1,\"'=1+2\",2\n");
    assert_ok(
        recsys_write_recommendations(predictor, 1, &(int32_t){2}, 1, NULL, "out.csv", with("escape_formulas=false")));
    assert_holds("out.csv", "user,rank,item,score\nbob,1,=1+2,2\n");
    recsys_predictor_free(predictor);
}

TEST(without_ids_there_are_indices)
{
    recsys_urm *urm = urm_from_text("0 1\n0 1\n2\n", "format=csr value_column=none");
    recsys_predictor *predictor = predictor_taking(urm, "model=knn top_k=5", "backfill=true");
    assert_ok(recsys_write_recommendations(predictor, 1, &(int32_t){0}, 5, NULL, "out.csv", NULL));
    assert_holds("out.csv", "user,rank,item,score\n0,1,2,-inf\n");
    assert_ok(recsys_write_similar_items(predictor, 2, (int32_t[]){1, 0}, 1, NULL, "out.csv", NULL));
    assert_holds("out.csv", "item,rank,similar,score\n1,1,0,1\n0,1,1,1\n");
    recsys_predictor_free(predictor);
}

enum { N_USERS = 3000, N_ITEMS = 120 };

static int32_t cancel_halfway(void *n_reports, int64_t done, int64_t total, double objective)
{
    (void)objective;
    ++*(int *)n_reports;
    return done > 0 && done < total ? RECSYS_CANCEL : RECSYS_CONTINUE;
}

TEST(many_batches_give_the_predictors_lists_or_nothing)
{
    recsys_predictor *predictor = predictor_taking(sample_urm(N_USERS, N_ITEMS, 0.05, false, 1), "model=knn", "");
    assert_ok(recsys_write_recommendations(predictor, 0, NULL, N_ITEMS, NULL, "out.csv", NULL));
    const saved_bytes written = bytes_of_file("out.csv");
    char *at = strchr(written.data, '\n');
    for (int32_t user = 0; user < N_USERS; user++) {
        int32_t items[N_ITEMS], count = 0;
        float scores[N_ITEMS];
        assert_ok(recsys_recommend(predictor, 1, &user, N_ITEMS, NULL, items, scores, &count));
        for (int32_t k = 0; k < count; k++) {
            char start[64];
            const int length = rs_format(start, sizeof start, "\n%s,%d,%s,", recsys_predictor_user_id(predictor, user),
                                         k + 1, recsys_predictor_item_id(predictor, items[k]));
            assert_memory_equal(at, start, (size_t)length);
            assert_true((float)rs_strtod(at + length, &at) == scores[k]);
        }
    }
    assert_string_equal(at, "\n");

    int n_reports = 0;
    recsys_options *options = with("%s", "");
    assert_ok(recsys_options_set_progress(options, cancel_halfway, &n_reports));
    assert_fails(recsys_write_recommendations(predictor, 0, NULL, N_ITEMS, NULL, "out.csv", options),
                 RECSYS_ERROR_CANCELLED, "");
    assert_int_equal(n_reports, 2);
    assert_fails(recsys_write_recommendations(predictor, 1, &(int32_t){N_USERS}, 1, NULL, "out.csv", NULL),
                 RECSYS_ERROR_ARGUMENT, "users");
    assert_fails(recsys_write_similar_items(predictor, 0, NULL, 1, NULL, "out.gz", NULL), RECSYS_ERROR_ARGUMENT,
                 "compressed");
    assert_same_bytes(written, bytes_of_file("out.csv"));
    recsys_predictor_free(predictor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_stay_text),
        cmocka_unit_test(without_ids_there_are_indices),
        cmocka_unit_test(many_batches_give_the_predictors_lists_or_nothing),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
