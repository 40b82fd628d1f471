/* A host that traps invalid operations, division by zero and overflow gets the usual answers, and keeps its traps. */
#include "hardening/variants.h"
#include "support/check.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static void turn_traps_on(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    if (feenableexcept(TRAPS) < 0)
        skip(); /* most Arm CPUs have none */
}

static int turn_traps_off(void **state)
{
    (void)state;
    fedisableexcept(TRAPS);
    return 0;
}

/* Some of its users and items have no entries. */
static void check_fit(int32_t kind, const char *options)
{
    recsys_urm *ratings = sample_urm(70, 90, 0.04, true, 1);
    const any_handle usual = any_fit(kind, ratings, with("%s threads=2", options));
    turn_traps_on();
    const any_handle trapped = any_fit(kind, ratings, with("%s threads=2", options));
    assert_same_bytes(any_bytes(usual, NULL), any_bytes(trapped, NULL));
    turn_traps_off(NULL);
    any_free(usual);
    any_free(trapped);
    recsys_urm_free(ratings);
}

TEST(every_solver_gives_the_same_model)
{
    for (const char *const *options = slim_variants; *options; options++)
        check_fit(RECSYS_FILE_SLIM, *options);
    for (const char *const *options = mf_variants; *options; options++)
        check_fit(RECSYS_FILE_MF, *options);
}

TEST(bad_numbers_are_errors_and_the_traps_stay_on)
{
    recsys_urm *urm = NULL;
    const int32_t zeros[2] = {0};
    const recsys_options *sum = with("duplicates=sum"), *bad = with("duplicates=sum threads=nan");
    turn_traps_on();
    assert_fails(recsys_urm_from_triplets(1, 1, 1, zeros, zeros, &(float){NAN}, NULL, NULL, &urm), RECSYS_ERROR_DATA,
                 NULL);
    assert_fails(recsys_urm_from_triplets(1, 1, 2, zeros, zeros, (float[]){FLT_MAX, FLT_MAX}, NULL, sum, &urm),
                 RECSYS_ERROR_DATA, NULL);
    assert_fails(recsys_urm_from_triplets(1, 1, 1, zeros, zeros, NULL, NULL, bad, &urm), RECSYS_ERROR_OPTION,
                 "threads");

    const pid_t child = fork();
    if (child == 0) {
        signal(SIGFPE, _exit);
        volatile double zero = 0;
        _exit(1 / zero < 0);
    }
    int outcome = 0;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(WEXITSTATUS(outcome), SIGFPE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_solver_gives_the_same_model, turn_traps_off),
        cmocka_unit_test_teardown(bad_numbers_are_errors_and_the_traps_stay_on, turn_traps_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
