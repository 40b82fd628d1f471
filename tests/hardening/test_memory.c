/* memory_limit has one meaning for every fit: no more than that is ever allocated, the model included. */
#include "hardening/allocator.h"
#include "hardening/variants.h"
#include "support/check.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <stdio.h>

/* Returns the most that was allocated at once, or 0 for a refusal. *needed is what the refusal asks for. */
static double peak_of_fit(const recsys_urm *ratings, const char *options, double limit, double *needed)
{
    const recsys_options *limited = with("%s threads=3 memory_limit=%.0f", options, limit);
    recsys_model *model = NULL;
    const long before = allocator.bytes;
    allocator.peak_bytes = before;
    const recsys_status status = recsys_fit(ratings, limited, &model);
    const double peak = (double)(allocator.peak_bytes - before);
    recsys_model_free(model);
    if (status != RECSYS_OK)
        assert_fails(status, RECSYS_ERROR_MEMORY, "memory_limit");
    const char *size = strstr(recsys_last_error(), " needs ");
    *needed = status != RECSYS_OK && size ? 1e9 * strtod(size + strlen(" needs "), NULL) : 0;
    /* The options and the threads themselves are not counted. */
    if (status == RECSYS_OK && peak > limit + 65536)
        fail_msg("'%s' took %.0f bytes under memory_limit=%.0f", options, peak, limit);
    return status == RECSYS_OK ? peak : 0;
}

/* Raises the limit, as each refusal advises, until the fit runs. The estimate must not be far above the truth. */
static void check_fit(const recsys_urm *ratings, const char *options)
{
    double limit = 1, peak = 0, needed = 0;
    while ((peak = peak_of_fit(ratings, options, limit, &needed)) == 0)
        limit = needed > limit ? 1.01 * needed : 1.1 * limit;
    /* Descent cannot know how many weights it will keep, and sets room aside for two million. */
    const double set_aside = strstr(options, "model=slim") || strstr(options, "neighbours") ? 36e6 : 1e6;
    if (limit > 4 * peak + set_aside)
        fail_msg("'%s' asks for %.0f bytes, and takes %.0f", options, limit, peak);
    assert_true(peak_of_fit(ratings, options, 1.5 * limit, &needed) > 0);
}

static void check_every_solver(recsys_urm *ratings, bool has_stars)
{
    char options[256];
    if (!BLOCKS_ARE_COUNTED) {
        recsys_urm_free(ratings);
        skip();
    }
    for (const char *const *variant = slim_variants; *variant; variant++) {
        snprintf(options, sizeof options, "%s %s",
                 strstr(*variant, "solver=") || strstr(*variant, "model=") ? "" : "model=slim", *variant);
        if (has_stars || !(strstr(options, "observed") || strstr(options, "sgd") || strstr(options, "pearson")))
            check_fit(ratings, options);
    }
    for (const char *const *variant = mf_variants; *variant; variant++) {
        snprintf(options, sizeof options, "model=mf factors=16 max_iterations=1 %s", *variant);
        if (has_stars || !strstr(options, "explicit"))
            check_fit(ratings, options);
    }
    check_fit(ratings, "model=ease values=log");
    check_fit(ratings, "model=mf factors=4 max_iterations=1 feedback=implicit values=log");
    recsys_urm_free(ratings);
}

TEST(many_users_with_stars)
{
    check_every_solver(sample_urm(30000, 60, 0.1, true, 1), true);
}

TEST(many_items_with_ones)
{
    check_every_solver(sample_urm(300, 800, 0.02, false, 2), false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_users_with_stars),
        cmocka_unit_test(many_items_with_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
