/* Times any call of the API from C, for corners.py. On x86-64 and AArch64 Linux, integers and pointers go in one series
 * of slots and reals in another, and a function ignores the slots past its own: so one type of call reaches them all.
 */
#include <recsys/recsys.h>

#include <time.h>

typedef int32_t (*any_call)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                            int64_t, double, double);

static double last_heard;
double longest_silence; /* in the last call timed: the longest time without a progress report */

static double now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

static void end_silence(void)
{
    const double moment = now();
    if (moment - last_heard > longest_silence)
        longest_silence = moment - last_heard;
    last_heard = moment;
}

int32_t hear_progress(void *context, int64_t done, int64_t total, double objective)
{
    (void)context, (void)done, (void)total, (void)objective;
    end_silence();
    return RECSYS_CONTINUE;
}

/* The call leaves n_made handles in `made`, and freeing them is part of its time. */
recsys_status time_call(any_call call, const int64_t *a, const double *reals, int32_t n_made, void **made,
                        void (*release)(void *), double *seconds)
{
    longest_silence = 0;
    const double start = last_heard = now();
    const recsys_status status =
        call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], reals[0], reals[1]);
    end_silence();
    for (int32_t k = 0; status == RECSYS_OK && k < n_made; k++)
        release(made[k]);
    *seconds = now() - start;
    return status;
}

/* A worker's steps cannot be repeated singly, so they are timed together. A lone worker has nothing to exchange. */
recsys_status fit_on_one_worker(const recsys_urm *ratings, const recsys_options *options, recsys_mf **out)
{
    recsys_als_worker *worker = NULL;
    double *sums = NULL;
    float *rows = NULL;
    int64_t n_sums = 0;
    int32_t block_size = 0, row_size = 0, is_over = 0;
    int failed = recsys_als_worker_create(ratings, 0, 1, options, &worker) ||
                 recsys_als_partial_summary(worker, &sums, &n_sums) || recsys_als_start(worker);
    while (!failed && !is_over)
        failed = recsys_als_partial_gram(worker, &sums, &n_sums) ||
                 recsys_als_fixed_rows(worker, &rows, &block_size, &row_size) ||
                 recsys_als_solve_block(worker, &is_over);
    failed = failed || recsys_als_finish(worker, out);
    recsys_als_worker_free(worker);
    return failed;
}
