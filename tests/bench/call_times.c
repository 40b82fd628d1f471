/* Times any call of the API from C, for corners.py. On x86-64 and AArch64 Linux, integers and pointers go in one series
 * of slots and reals in another, and a function ignores the slots past its own: so one type of call reaches them all.
 */
#include <stdint.h>
#include <time.h>

typedef int32_t (*any_call)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                            int64_t, double, double);

static double now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

/* Fills seconds[0..n). Each call leaves n_made handles in `made`, and freeing them is part of its time. */
int32_t time_calls(any_call call, const int64_t *a, const double *reals, int32_t n_made, void **made,
                   void (*release)(void *), int32_t n, double *seconds)
{
    for (int32_t turn = 0; turn < n; turn++) {
        const double start = now();
        const int32_t status =
            call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], reals[0], reals[1]);
        if (status != 0)
            return status;
        for (int32_t k = 0; k < n_made; k++)
            release(made[k]);
        seconds[turn] = now() - start;
    }
    return 0;
}
