/* A forked child can do all that its parent did. */
#include "hardening/variants.h"
#include "support/check.h"
#include "support/saved.h"

#include <recsys/predict.h>

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N_USERS = 600, N_ITEMS = 300, TOP = 5, SECONDS_ALLOWED = 60 };

typedef struct {
    int32_t items[N_USERS * TOP], counts[N_USERS];
} lists;

static recsys_status recommend_to_all(recsys_predictor *predictor, lists *out)
{
    int32_t users[N_USERS];
    for (int32_t user = 0; user < N_USERS; user++)
        users[user] = user;
    return recsys_recommend(predictor, N_USERS, users, TOP, NULL, out->items, NULL, out->counts);
}

/* Asserts nothing, since a child runs it too. */
static bool fit_and_recommend(int32_t kind, const recsys_urm *ratings, const recsys_options *options,
                              recsys_predictor **predictor, lists *out)
{
    any_handle model = {0};
    const recsys_options *serving = with("threads=2");
    const bool failed = kind == RECSYS_FILE_SLIM
                            ? recsys_slim_fit(ratings, options, &model.slim) ||
                                  recsys_predictor_from_slim(model.slim, ratings, serving, predictor)
                            : recsys_mf_fit(ratings, options, &model.mf) ||
                                  recsys_predictor_from_mf(model.mf, ratings, serving, predictor);
    any_free(model);
    return !failed && recommend_to_all(*predictor, out) == RECSYS_OK;
}

static void check_child(int32_t kind, const recsys_urm *ratings, const char *text)
{
    static lists expected, inherited, own;
    const recsys_options *options = with("%s %s threads=2", text, kind == RECSYS_FILE_MF ? "max_iterations=2" : "");
    recsys_predictor *predictor = NULL;
    assert_true(fit_and_recommend(kind, ratings, options, &predictor, &expected));

    const pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_ALLOWED);
        const bool worked = recommend_to_all(predictor, &inherited) == RECSYS_OK &&
                            fit_and_recommend(kind, ratings, options, &predictor, &own);
        _exit(!worked || memcmp(&inherited, &expected, sizeof own) != 0 || memcmp(&own, &expected, sizeof own) != 0);
    }
    int outcome = 0;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    recsys_predictor_free(predictor);
    if (outcome != 0)
        fail_msg("with '%s', the child %s", text, WIFSIGNALED(outcome) ? "hung or crashed" : "gave other lists");
}

TEST(a_child_fits_and_recommends_with_every_solver)
{
    recsys_urm *ratings = sample_urm(N_USERS, N_ITEMS, 0.05, true, 1);
    for (const char *const *options = slim_variants; *options; options++)
        check_child(RECSYS_FILE_SLIM, ratings, *options);
    for (const char *const *options = mf_variants; *options; options++)
        check_child(RECSYS_FILE_MF, ratings, *options);
    recsys_urm_free(ratings);
}

/* AddressSanitizer's allocator may be left locked in a child. */
__attribute__((weak)) void __asan_init(void);
#define HAS_ADDRESS_SANITIZER (__asan_init != NULL)

typedef struct {
    const recsys_urm *ratings;
    const recsys_options *options;
    atomic_bool is_done;
    recsys_status status;
} fitting;

static void *fit(void *context)
{
    fitting *job = context;
    recsys_slim *model = NULL;
    job->status = recsys_slim_fit(job->ratings, job->options, &model);
    recsys_slim_free(model);
    job->is_done = true;
    return NULL;
}

/* So small a penalty takes double precision. One child fits as well, and the others only come and go. */
TEST(another_thread_may_fork_throughout_a_dense_fit)
{
    recsys_urm *ratings = sample_urm(1000, 900, 0.05, true, 2);
    fitting job = {ratings, with("solver=cholesky l2=0.001 threads=2")};
    pthread_t thread;
    alarm(SECONDS_ALLOWED);
    assert_int_equal(pthread_create(&thread, NULL, fit, &job), 0);
    int n_children = 0;
    do {
        usleep(1000);
        if (fork() == 0) {
            alarm(SECONDS_ALLOWED);
            if (n_children == 3 && !HAS_ADDRESS_SANITIZER)
                fit(&job);
            _exit(job.status);
        }
    } while (++n_children <= 3 || !job.is_done);
    for (int outcome = 0; n_children-- > 0; assert_int_equal(outcome, 0))
        assert_true(wait(&outcome) > 0);
    pthread_join(thread, NULL);
    alarm(0);
    assert_ok(job.status);
    recsys_urm_free(ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_fits_and_recommends_with_every_solver),
        cmocka_unit_test(another_thread_may_fork_throughout_a_dense_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
