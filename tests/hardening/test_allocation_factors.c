/* Factor models with a catalogue or learned priors survive the failure of each of their allocations. */
#include "hardening/survives.h"

#include <stdio.h>

TEST(factors_with_a_catalogue)
{
    static const char text[] = "item,genre\nitem0,a\nitem1,b\nitem2,a\nnovelty,b\n",
                      more_text[] = "item,genre\nlater,a\n";
    static const char *const fits[] = {"feedback=implicit", "feedback=explicit row_solver=cholesky", "solver=gibbs"};
    recsys_catalogue *catalogue = NULL, *more = NULL;
    bytes_to_file(text, sizeof text - 1, "items.csv");
    assert_ok(recsys_catalogue_read("items.csv", NULL, &catalogue));
    bytes_to_file(more_text, sizeof more_text - 1, "items.csv");
    assert_ok(recsys_catalogue_read("items.csv", NULL, &more));
    recsys_urm *before = sample_urm(N_USERS, N_ITEMS, 0.4, true, 1), *event = NULL, *after = NULL;
    assert_ok(recsys_urm_from_ids(1, (const char *[]){"user0"}, (const char *[]){"novelty"}, (float[]){4},
                                  (double[]){1}, NULL, &event));
    assert_ok(recsys_urm_append(before, event, NULL, &after));

    for (size_t k = 0; k < sizeof fits / sizeof *fits; k++) {
        recsys_options *options = with("factors=2 max_iterations=2 threads=1 %s", fits[k]);
        recsys_mf *model = NULL;
        assert_ok(recsys_options_set_catalogue(options, catalogue));
        assert_ok(recsys_mf_fit(before, options, &model));
        SURVIVES(recsys_mf_fit(before, options, &out.mf));
        SURVIVES(recsys_mf_update(model, before, after, NULL, &out.mf));
        SURVIVES(recsys_mf_solve_users(model, before, NULL, &out.mf));
        SURVIVES(recsys_mf_solve_items(model, before, NULL, &out.mf));
        SURVIVES(recsys_model_add_items(recsys_mf_as_model(model), more, NULL, &out.model));
        assert_ok(recsys_options_set_catalogue(options, NULL));
        recsys_mf_free(model);
    }
    recsys_catalogue_free(catalogue), recsys_catalogue_free(more);
    recsys_urm_free(before), recsys_urm_free(event), recsys_urm_free(after);
}

/* Far more items and features than ratings. */
TEST(a_large_catalogue_stays_within_the_memory_limit)
{
    if (!BLOCKS_ARE_COUNTED)
        skip();
    FILE *file = fopen("items.csv", "w");
    assert_true(file && fputs("item,brand\n", file) >= 0);
    for (int32_t item = 0; item < 4000; item++)
        assert_true(fprintf(file, "item%d,brand%d\n", item, item / 2) > 0);
    assert_int_equal(fclose(file), 0);
    recsys_catalogue *catalogue = NULL;
    assert_ok(recsys_catalogue_read("items.csv", NULL, &catalogue));
    recsys_urm *ratings = sample_urm(N_USERS, N_ITEMS, 0.4, true, 1);
    for (int32_t k = 0; k < 2; k++) {
        recsys_options *options =
            with("factors=127 max_iterations=1 threads=1 %s", k ? "solver=gibbs" : "feedback=explicit");
        recsys_mf *model = NULL;
        assert_ok(recsys_options_set_catalogue(options, catalogue));
        const long before = allocator.bytes;
        allocator.peak_bytes = before;
        assert_ok(recsys_mf_fit(ratings, options, &model));
        const long peak = allocator.peak_bytes - before;
        recsys_mf_free(model);
        char limit[32];
        assert_true(snprintf(limit, sizeof limit, "%ld", peak / 20 * 19) > 0);
        assert_ok(recsys_options_set(options, "memory_limit", limit));
        assert_fails(recsys_mf_fit(ratings, options, &model), RECSYS_ERROR_MEMORY, "memory_limit");
        assert_ok(recsys_options_set_catalogue(options, NULL));
    }
    recsys_catalogue_free(catalogue);
    recsys_urm_free(ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(factors_with_a_catalogue),
        cmocka_unit_test(a_large_catalogue_stays_within_the_memory_limit),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
